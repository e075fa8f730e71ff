// From a transform's output, whose origin is its first element, to a finished image.
#pragma once

#include "kernels/aggregate.hpp"
#include "kernels/polynomial.hpp"

namespace uvflow {

// Pixel i of the image is element (i - offset) mod period of the transform.
struct ShiftAxis {
  int size = 0;
  int period = 0;
  int offset = 0;
  double pixel_rad = 0;
  TaperCorrection correction;

  [[nodiscard]] UVFLOW_INLINE int element(int i) const { return wrap(i - offset, period); }
  [[nodiscard]] UVFLOW_INLINE int from_centre(int i) const { return i - size / 2; }
  [[nodiscard]] UVFLOW_INLINE float correction_at(int i) const {
    return correction(static_cast<float>(from_centre(i)) * (2 / static_cast<float>(size)));
  }
};

// Centres, crops, corrects and normalises.
struct Shift {
  const float* transformed = nullptr;  // [frame][y.period][pitch]
  int pitch = 0;
  ShiftAxis x, y;
  int frame_count = 1;
  bool quarters = false;  // see split_into_quarters
  float factor = 1;
  bool corrects_taper = false;
  bool blanks_horizon = false;

  // One a frame, or null. A frame is NaN unless those given are positive.
  const double* weight_totals[2] = {};
  bool divides_by_total = false;  // by the first

  const float* earlier = nullptr;  // [frame][y][x], to add before normalising; may be `images`
  float* images = nullptr;
  std::size_t image_stride = 0;  // floats from one frame to the next
  ByteOrder order = ByteOrder::native;
  FrameSummary* summaries = nullptr;  // may be null

  [[nodiscard]] std::size_t bytes_moved() const {
    return (earlier != nullptr ? 3 : 2) * sizeof(float) * x.size * y.size * frame_count;
  }
  [[nodiscard]] UVFLOW_INLINE const float* source_row(int frame, int row) const {
    const unsigned element = y.element(row);
    const unsigned stored = quarters ? element % 4 * (y.period / 4) + element / 4 : element;
    return transformed + (static_cast<std::size_t>(frame) * y.period + stored) * pitch;
  }
  [[nodiscard]] UVFLOW_INLINE const float* earlier_row(int frame, int row) const {
    return earlier + (static_cast<std::size_t>(frame) * y.size + row) * x.size;
  }
  [[nodiscard]] UVFLOW_INLINE float* image_row(int frame, int row) const {
    return images + frame * image_stride + static_cast<std::size_t>(row) * x.size;
  }
};

UVFLOW_INLINE bool is_past_horizon(double l, double m) { return l * l + m * m >= 1; }

inline bool reaches_horizon(const ShiftAxis& x, const ShiftAxis& y) {
  return is_past_horizon(x.from_centre(0) * x.pixel_rad, y.from_centre(0) * y.pixel_rad);
}

UVFLOW_INLINE double frame_weight(const Shift& op, int frame) {
  if (op.weight_totals[0] == nullptr) return 1;
  const double first = op.weight_totals[0][frame];
  return op.weight_totals[1] == nullptr ? first : lesser(first, op.weight_totals[1][frame]);
}

UVFLOW_INLINE float frame_gain(const Shift& op, int frame) {
  const auto weight = static_cast<float>(frame_weight(op, frame));
  if (!(weight > 0)) return NAN;
  return op.divides_by_total ? op.factor / weight : op.factor;
}

// Big-endian images are bound for FITS files, whose checksums would cost the host a pass over them.
UVFLOW_INLINE bool sums_bits(const Shift& op) { return op.order == ByteOrder::big_endian; }
UVFLOW_INLINE std::uint32_t bits_of_stored(float pixel) {
  return swap_bytes(from_bits<std::uint32_t>(pixel));
}

// What is stored for a pixel whose corrected, unnormalised value is `sum`.
UVFLOW_INLINE float finish_pixel(const Shift& op, float sum, float gain, int x, int y) {
  const bool blank = op.blanks_horizon && is_past_horizon(op.x.from_centre(x) * op.x.pixel_rad,
                                                          op.y.from_centre(y) * op.y.pixel_rad);
  return reorder(blank ? NAN : sum * gain, op.order);
}

}  // namespace uvflow
