#include "pipeline/survey.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr double pixels_per_fringe = 4;  // of the longest baseline
constexpr int min_chosen_side = 256;
constexpr int max_chosen_side = 4096;
constexpr double whole_sky_rad = 2;  // in direction cosines, from horizon to horizon

// Down to two digits of the unit that it will be shown in, so that it can be typed back.
double round_down_angle(double rad) {
  const double arcsec = pi / 180 / 3600;
  const double unit = rad >= 3600 * arcsec ? 3600 * arcsec
                      : rad >= 60 * arcsec ? 60 * arcsec
                                           : arcsec;
  const double step = unit * std::pow(10, std::floor(std::log10(rad / unit)) - 1);
  return std::floor(rad / step) * step;
}

// A power of two, or one and a half times one.
int round_up_side(double least) {
  int side = min_chosen_side;
  while (side < least && side < max_chosen_side) side = side % 3 == 0 ? side / 3 * 4 : side / 2 * 3;
  return side;
}

}  // namespace

ImageGeometry choose_geometry(const ImageSettings& settings, const Survey& survey,
                              double smearing_ratio) {
  ImageGeometry image{settings.width, settings.height, settings.pixel_rad};
  if (image.pixel_rad == 0) {
    // There is no use for pixels so large that the least image overshoots the sky.
    const int side = image.width > 0 ? std::max(image.width, image.height) : min_chosen_side;
    const double finest = 1 / (pixels_per_fringe * survey.max_uv_wavelengths);
    image.pixel_rad = round_down_angle(std::min({finest, 1.05 * whole_sky_rad / side, 1.0}));
  }
  if (image.width == 0) {
    // An antenna is no wider than the shortest spacing, so this is at most its primary beam, null
    // to null. Past the second limit a channel's own width smears sources out.
    const double field_rad =
        std::min({2 / survey.min_uv_wavelengths, 2 * smearing_ratio / survey.max_uv_wavelengths,
                  whole_sky_rad});
    // A few samples cannot tell millions of pixels apart.
    const double informative_side = std::max(1024.0, 8 * std::sqrt(most_used(survey.samples)));
    image.width = image.height =
        round_up_side(std::min(field_rad / image.pixel_rad, informative_side));
  }
  return image;
}

std::uint64_t most_used(std::span<const SampleAccount> accounts) {
  std::uint64_t most = 0;
  for (const SampleAccount& account : accounts) {
    most = std::max(most, account.counts[static_cast<std::size_t>(Fate::used)]);
  }
  return most;
}

void require_samples(std::span<const SampleAccount> accounts) {
  if (most_used(accounts) > 0) return;
  std::vector<std::string> causes;
  for (int fate = 0; fate < fate_count; ++fate) {
    if (const std::uint64_t count = accounts.front().counts[fate]; count > 0) {
      causes.push_back(fmt::format("{} {}", count, fate_labels[fate].words));
    }
  }
  throw Error(fmt::format("no usable samples in {}: {}", name_of(accounts.front().pol),
                          fmt::join(causes, ", ")));
}

}  // namespace uvflow
