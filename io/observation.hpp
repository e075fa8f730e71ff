// What an input says about its observation, to be carried into the image's header.
// Whatever the input does not say stays empty.
#pragma once

#include <optional>
#include <string>

namespace uvflow {

struct SkyPosition {
  double ra_deg = 0;
  double dec_deg = 0;
};

struct Observation {
  std::optional<SkyPosition> phase_centre;
  std::string frame;  // RADESYS: ICRS, FK5 or FK4
  std::optional<double> equinox;
  std::string object;
  std::string telescope;
  std::string instrument;
  std::string observer;
  std::string date;            // ISO 8601
  std::string spectral_frame;  // SPECSYS
  std::optional<double> rest_frequency_hz;
};

}  // namespace uvflow
