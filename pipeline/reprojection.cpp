#include "pipeline/reprojection.hpp"

#include <algorithm>
#include <bit>

#include "pipeline/gridding_kernel.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {
namespace {

constexpr int margin_pixels = resampling_taps / 2 + 1;
constexpr double max_corner = 0.8;
// The move stretches or squeezes the field by at most this fraction.
constexpr double max_distortion = 0.5;
// The errors of the two passes partly add up.
constexpr double error_per_pass_error = 1.5;

// Rounded, so that similar jobs share their transforms' plans.
int side_covering(double reach, double pixel_rad) {
  const double least = std::min(2 * (reach / pixel_rad + margin_pixels), 2.0 * max_image_side);
  const auto side = static_cast<unsigned>(std::ceil(least));
  return static_cast<int>(round_up(side, std::max(std::bit_floor(side) / 64, 2U)));
}

}  // namespace

Resample Reprojection::along_x(const ImageGeometry& image, int frame_count) const {
  return {.frame_count = frame_count,
          .line_count = moved.height,
          .moved_length = moved.width,
          .placed_length = image.width,
          .line_rad = moved.pixel_rad,
          .moved_rad = moved.pixel_rad,
          .placed_rad = image.pixel_rad,
          .tilt = tilt_x(),
          .tilt_across = tilt_y(),
          .taps = taps};
}

Resample Reprojection::along_y(const ImageGeometry& image, int frame_count) const {
  return {.frame_count = frame_count,
          .line_count = image.width,
          .moved_length = moved.height,
          .placed_length = image.height,
          .line_rad = image.pixel_rad,
          .moved_rad = moved.pixel_rad,
          .placed_rad = image.pixel_rad,
          .tilt = tilt_y(),
          .taps = taps};
}

std::optional<Reprojection> plan_reprojection(const ImageGeometry& image, const Extent& extent,
                                              WPlane plane, double epsilon) {
  const Resampler* resampler = Resampler::within(epsilon / 2 / error_per_pass_error);
  if (resampler == nullptr) return {};
  const auto pixel_for = [&](double wavelengths) {
    // Coarser pixels than these would be mostly margin.
    return std::min(0.5 / (resampler->oversampling() * wavelengths), image.corner() / 64);
  };

  // Taps reach past the image on both axes, and further where the move squeezes the field.
  const double margin = std::sqrt(2) * margin_pixels * pixel_for(std::max(extent.u, extent.v));
  const double corner = image.corner() + margin / (1 - max_distortion);
  if (!(corner > 0 && corner <= max_corner)) return {};
  const double slope = corner / std::sqrt(1 - corner * corner);
  const double distortion = slope * std::hypot(plane.per_u, plane.per_v);
  if (!(distortion <= max_distortion)) return {};

  // The census worked in single precision.
  const double u_share = std::abs(plane.per_u) * extent.u;
  const double max_w =
      extent.w_off_plane + 1e-6 * (extent.w + u_share + std::abs(plane.per_v) * extent.v);
  // Whatever multiplies the depth makes fringes of its own, as the depth changes along a line.
  const double moved_slope = slope / (1 - distortion);
  const double pixel_rad = pixel_for(
      std::max(extent.u + max_w * moved_slope, extent.v + (max_w + u_share) * moved_slope));
  const double max_depth = depth_at(corner, 0, 0, 0);
  const ImageGeometry moved{
      side_covering(image.reach_of(image.width) + std::abs(plane.per_u) * max_depth, pixel_rad),
      side_covering(image.reach_of(image.height) + std::abs(plane.per_v) * max_depth, pixel_rad),
      pixel_rad};
  if (std::max(moved.width, moved.height) > max_image_side) return {};
  return Reprojection{
      plane, moved, max_depth, max_w, error_per_pass_error * resampler->error(), resampler->taps()};
}

}  // namespace uvflow
