#include "pipeline/settings.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/samples.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {
namespace {

void require(bool condition, std::string_view message) {
  if (!condition) throw Error(std::string(message));
}

void validate(const CleanSettings& clean) {
  require(clean.gain > 0 && clean.gain <= 1, "the gain must be above 0 and at most 1");
  require(clean.major_gain >= 0.01 && clean.major_gain <= 1,
          "the major gain must be between 0.01 and 1");
  for (const double level :
       {clean.threshold_jy, clean.auto_threshold_sigma, clean.auto_mask_sigma}) {
    require(level >= 0 && std::isfinite(level), "CLEAN's thresholds must not be negative");
  }
  require(clean.auto_mask_sigma == 0 || clean.auto_mask_sigma > clean.auto_threshold_sigma,
          "the auto-mask level must be above the auto-threshold, which is 3 unless it is set");
  if (const auto& beam = clean.beam) {
    require(beam->minor_deg > 0 && beam->major_deg >= beam->minor_deg && beam->major_deg <= 180 &&
                std::isfinite(beam->angle_deg),
            "the beam's major axis must be at least its minor axis, and both positive");
  }
}

}  // namespace

void validate(const ImageSettings& settings) {
  if (settings.clean) validate(*settings.clean);
  require(settings.pols.size() <= max_polarisations, "at most four polarisations can be imaged");
  const auto is_side = [](int side) { return side >= 1 && side <= max_image_side; };
  require((settings.width == 0) == (settings.height == 0),
          "give both a width and a height, or neither");
  require(settings.width == 0 || (is_side(settings.width) && is_side(settings.height)),
          fmt::format("the image must be 1 to {} pixels a side", max_image_side));
  require(settings.pixel_rad == 0 || (settings.pixel_rad >= 1e-15 && settings.pixel_rad <= 1),
          "the pixel size must be between 1e-15 and 1 radian");
  require(settings.epsilon >= min_epsilon && settings.epsilon <= max_epsilon,
          "epsilon must be between 1e-5 and 1e-2");
  const double max_w = settings.max_w_wavelengths.value_or(0);
  require(max_w >= 0 && max_w <= 1e15, "the bound on |w| must be between 0 and 1e15 wavelengths");
  require(std::abs(settings.weighting.robustness) <= 10,
          "the Briggs robustness must be between -10 and 10");
  require(settings.taper_rad >= 0 && settings.taper_rad <= pi,
          "the taper must be between 0 and 180 degrees");
  for (const UvRange& range : {settings.uv_wavelengths, settings.uv_metres}) {
    require(range.min >= 0 && range.min < range.max,
            "the uv range must run from a shorter spacing to a longer one");
  }
  for (const int planes : {settings.channels_out, settings.intervals_out}) {
    require(planes >= 1 || planes == one_plane_each,
            "a cube needs at least one plane on each axis");
  }
  for (const auto* ranges : {&settings.channels, &settings.times}) {
    for (const IndexRange& range : *ranges) {
      require(range.first <= range.last, "a range of channels or times must not run backwards");
    }
  }
}

}  // namespace uvflow
