#include "io/model/mask.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/model/centres.hpp"
#include "io/model/sky_image.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr double tolerance_pixels = 0.1;
constexpr double arcsec_rad = pi / 180 / 3600;

void require_same_axis(const SkyAxis& axis, int number, double pixel_rad) {
  const double drift_rad = std::abs(axis.pixel_rad - pixel_rad) * axis.length / 2;
  if (axis.pixel_rad > 0 && pixel_rad > 0 && drift_rad > tolerance_pixels * pixel_rad) {
    throw Error(fmt::format("the mask's pixels are {:.7g} arcsec, but the image's are {:.7g}",
                            axis.pixel_rad / arcsec_rad, pixel_rad / arcsec_rad));
  }
  if (!axis.has_whole_centre() || axis.centred_length() != axis.length) {
    const int centre = axis.length / 2;
    throw Error(fmt::format("the mask's CRPIX{} is {}, but must be {} to lie on the image", number,
                            axis.centre + 1, axis.is_reversed ? axis.length - centre : centre + 1));
  }
}

void require_same_grid(const SkyImage& mask, const MaskedImage& image) {
  if (mask.x.length != image.width || mask.y.length != image.height) {
    throw Error(fmt::format("the mask is {} x {} pixels, but the image is {} x {}", mask.x.length,
                            mask.y.length, image.width, image.height));
  }
  require_same_axis(mask.x, 1, image.pixel_x_rad);
  require_same_axis(mask.y, 2, image.pixel_y_rad);
  require_aligned("the mask", mask.observation, image.observation,
                  tolerance_pixels * std::min(mask.x.pixel_rad, mask.y.pixel_rad));
}

}  // namespace

void Mask::require_planes_for(std::size_t image_channels, std::span<const Pol> image_pols) const {
  if (channel_count > 1 && channel_count != image_channels) {
    throw Error(fmt::format("the mask has {} channels, but the image has {}", channel_count,
                            image_channels));
  }
  for (const Pol pol : image_pols) {
    if (pols.empty() || std::ranges::count(pols, pol) > 0) continue;
    throw Error(
        fmt::format("the mask has planes for {}, but none for {}", names_of(pols), name_of(pol)));
  }
}

std::span<const std::uint8_t> Mask::plane(std::size_t channel, Pol pol) const {
  const std::size_t first = channel % channel_count * std::max<std::size_t>(pols.size(), 1);
  const std::size_t index = first + (std::ranges::find(pols, pol) - pols.begin());
  return std::span(allowed).subspan(index * pixel_count, pixel_count);
}

Mask read_mask(const std::filesystem::path& path, const MaskedImage& image) {
  FitsReader fits(open_input(path));
  const SkyImage found(fits);
  require_same_grid(found, image);
  Mask mask{static_cast<std::size_t>(image.width) * image.height, found.channel_count()};
  if (found.pol_count() > 1) mask.pols = found.pols;
  mask.allowed.resize(found.plane_count() * mask.pixel_count);
  found.for_each_row([&](std::size_t plane, std::int64_t dy, std::span<const float> row) {
    std::uint8_t* centre =
        &mask.allowed[(plane * image.height + image.height / 2 + dy) * image.width +
                      image.width / 2];
    for (int i = 0; i < image.width; ++i) {
      centre[found.x.offset_of(i)] = row[i] != 0 && is_finite(row[i]);
    }
  });
  if (std::ranges::count(mask.allowed, 1) == 0) throw Error("the mask allows no pixel");
  return mask;
}

}  // namespace uvflow
