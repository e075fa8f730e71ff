// Plans an image that is made moved and then resampled, as kernels/reproject.hpp explains. Its
// pixels are as fine as the baselines need, which for an oversampled image is coarser than its own.
#pragma once

#include <optional>

#include "kernels/reproject.hpp"
#include "kernels/weigh.hpp"
#include "pipeline/image_geometry.hpp"

namespace uvflow {

struct Reprojection {
  WPlane plane;
  ImageGeometry moved;
  double max_depth = 0;  // of any moved pixel that is read
  double max_w = 0;      // less the plane
  double error = 0;      // of resampling
  ResamplingTaps taps;

  // m rises with y, so v runs backwards.
  [[nodiscard]] double tilt_x() const { return plane.per_u; }
  [[nodiscard]] double tilt_y() const { return -plane.per_v; }

  // The two passes from the moved image to `image`, in order. Pointers are left to the caller.
  [[nodiscard]] Resample along_x(const ImageGeometry& image, int frame_count) const;
  [[nodiscard]] Resample along_y(const ImageGeometry& image, int frame_count) const;
};

// Empty where the move would fold the field over, or the field nears the horizon.
std::optional<Reprojection> plan_reprojection(const ImageGeometry& image, const Extent& extent,
                                              WPlane plane, double epsilon);

}  // namespace uvflow
