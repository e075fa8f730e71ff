// A sky to predict visibilities from.
#pragma once

#include <vector>

#include "pipeline/polarisation.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

// In Jy/pixel, with pixels placed as in a CubeShape. Any past the horizon are ignored.
struct SkyModel {
  int width = 0;
  int height = 0;
  double pixel_rad = 0;
  std::vector<Pol> pols{Pol::I};       // any that are absent are zero
  std::vector<double> frequencies_hz;  // a channel takes the nearest; empty for one frame
  Records planes;                      // of native floats, as [frame][polarisation]
  std::vector<double> widths_hz;       // if given, a channel takes the frame whose band is nearest
};

}  // namespace uvflow
