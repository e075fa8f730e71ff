// From w layers to an image: each is transformed, turned by its own w phase, and added.
#pragma once

#include "kernels/gridding.hpp"
#include "kernels/reproject.hpp"
#include "kernels/shift.hpp"

namespace uvflow {

// Destroys the grid. The image is centred and cropped, but still has the taper of u and v.
struct StackLayers {
  Complex* grid = nullptr;
  GridLayout layout;
  int frame_count = 1;
  Complex* transposed = nullptr;  // [frame][layer][height][layout.row.size], where a back end asks

  int width = 0;
  int height = 0;
  double pixel_rad = 0;
  double tilt_x = 0;  // zero unless the image is moved, to be resampled
  double tilt_y = 0;

  // With depth = 1 - n, a layer's phase is w × (depth - mid_depth) turns.
  double mid_depth = 0;
  double first_w = 0;  // of the window's first layer
  double w_step = 0;
  TaperCorrection w_correction;

  bool accumulate = false;
  float* images = nullptr;  // [frame][height][width]

  // Rounding grows with each step of Horner's rule.
  static constexpr int max_layers = 32;

  // Where pixel y is in a transformed row, and pixel x in a transformed column.
  [[nodiscard]] UVFLOW_INLINE int row_element(int y) const {
    return wrap(y - height / 2, layout.column.size);
  }
  [[nodiscard]] UVFLOW_INLINE int column_element(int x) const {
    return wrap(x - width / 2, layout.row.size);
  }
};

// The pixel is Re(first × Σ layer[p] × step^p).
struct Screen {
  Complex first;
  Complex step;
};

UVFLOW_INLINE Screen screen_at(const StackLayers& op, int x, int y) {
  const int from_centre_x = x - op.width / 2;
  const int from_centre_y = y - op.height / 2;
  const double l = from_centre_x * op.pixel_rad;
  const double m = from_centre_y * op.pixel_rad;
  // Pixels that lie deeper are past the horizon, or never resampled.
  const double depth = lesser(depth_at(l, m, op.tilt_x, op.tilt_y) - op.mid_depth, op.mid_depth);
  const double first_turns = op.first_w * depth;
  const float correction =
      op.w_correction(static_cast<float>(depth) / static_cast<float>(op.mid_depth));
  return {phasor(static_cast<float>(first_turns - rint(first_turns))) * correction,
          phasor(static_cast<float>(op.w_step * depth))};
}

}  // namespace uvflow
