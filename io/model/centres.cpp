#include "io/model/centres.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "kernels/portable.hpp"

namespace uvflow {
namespace {

constexpr double degree_rad = pi / 180;

// By haversines, which stay accurate for the smallest angles.
double separation_rad(const SkyPosition& a, const SkyPosition& b) {
  const auto haversine = [](double deg) { return std::pow(std::sin(deg * degree_rad / 2), 2); };
  const double sum = haversine(a.dec_deg - b.dec_deg) + std::cos(a.dec_deg * degree_rad) *
                                                            std::cos(b.dec_deg * degree_rad) *
                                                            haversine(a.ra_deg - b.ra_deg);
  return 2 * std::asin(std::sqrt(std::clamp(sum, 0.0, 1.0)));
}

std::string describe(const NamedCentre& centre) {
  const double ra_deg = std::fmod(std::fmod(centre.position.ra_deg, 360) + 360, 360);
  return fmt::format("{} is at RA {:.9f}, Dec {:.9f}", centre.name, ra_deg,
                     centre.position.dec_deg);
}

}  // namespace

void require_same_centre(const NamedCentre& first, const NamedCentre& second,
                         double tolerance_rad) {
  tolerance_rad = std::max(tolerance_rad, 1e-9 * degree_rad);
  const double apart_rad = separation_rad(first.position, second.position);
  // At a pole every right ascension is the same place, but each turns the axes another way.
  const double turn_rad =
      std::abs(std::remainder(first.position.ra_deg - second.position.ra_deg, 360)) * degree_rad;
  if (apart_rad <= tolerance_rad && turn_rad <= std::max(100 * tolerance_rad, 1e-6)) return;
  throw Error(fmt::format("the phase centres differ by {:.3g} arcsec: {}, but {}",
                          apart_rad / degree_rad * 3600, describe(first), describe(second)));
}

void require_aligned(const std::string& name, const Observation& image, const Observation& data,
                     double tolerance_rad) {
  if (!image.phase_centre || !data.phase_centre) return;
  if (!frames_agree(image, data)) {
    throw Error(fmt::format("{} is in the frame {}, but the field is in {}", name,
                            frame_name(image), frame_name(data)));
  }
  require_same_centre({name, *image.phase_centre}, {"the field", *data.phase_centre},
                      tolerance_rad);
}

bool frames_agree(const Observation& first, const Observation& second) {
  const auto kind_of = [](const Observation& observation) {
    return observation.frame == "ICRS" ? "FK5 2000" : frame_name(observation);
  };
  return first.frame.empty() || second.frame.empty() || kind_of(first) == kind_of(second);
}

std::string frame_name(const Observation& observation) {
  const std::string& frame = observation.frame;
  if (!frame.starts_with("FK")) return frame;
  return fmt::format("{} {:g}", frame, observation.equinox.value_or(frame == "FK5" ? 2000 : 1950));
}

}  // namespace uvflow
