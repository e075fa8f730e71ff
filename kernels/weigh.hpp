// Which samples are imaged, and with what weights.
#pragma once

#include "kernels/reproject.hpp"

namespace uvflow {

struct UvLimits {
  float min_squared = 0;  // wavelengths²
  float max_squared = INFINITY;
  Split twice_pixel_rad;  // zero while the pixel size is yet to be chosen

  [[nodiscard]] UVFLOW_INLINE Fate fate_of(const Sample& sample, float weight) const {
    if (!(weight > 0)) return fate_marked_by(weight);
    const float squared = sample.u.high * sample.u.high + sample.v.high * sample.v.high;
    if (!is_finite(squared) || !is_finite(sample.w.high)) return Fate::not_finite;
    if (squared < min_squared || squared > max_squared) return Fate::outside_uv_range;
    // Few samples come near enough to the limit for the low parts to matter.
    if (squared * twice_pixel_rad.high * twice_pixel_rad.high < 0.99F) return Fate::used;
    return is_too_long(sample.u) || is_too_long(sample.v) ? Fate::beyond_pixel_limit : Fate::used;
  }

  [[nodiscard]] UVFLOW_INLINE bool is_too_long(Split coordinate) const {
    return multiply_add(negate_if(coordinate.high < 0, coordinate), twice_pixel_rad, -1) >= 0;
  }
};

// The sums of weights in the cells of the image's own uv grid, folded onto v ≥ 0.
struct DensityGrid {
  double* cells = nullptr;  // [frame][rows][columns]; null for natural weighting
  int columns = 0;
  int rows = 0;
  Split columns_per_wavelength, rows_per_wavelength;

  [[nodiscard]] UVFLOW_INLINE std::size_t cell_count() const {
    return static_cast<std::size_t>(rows) * columns;
  }
  [[nodiscard]] UVFLOW_INLINE std::size_t index_of(const Sample& sample) const {
    const bool fold = sample.v.high < 0;
    const int column = floor_of_product(negate_if(fold, sample.u), columns_per_wavelength);
    const int row = floor_of_product(negate_if(fold, sample.v), rows_per_wavelength);
    return (static_cast<std::size_t>(sample.frame) * rows + row) * columns + column + columns / 2;
  }
};

// Adds one polarisation's weights to the density grid.
struct AddDensity {
  SampleView samples;
  int pol = 0;
  UvLimits limits;
  DensityGrid density;
};

struct DensityMoments {
  double sum;
  double sum_of_squares;
};

UVFLOW_INLINE DensityMoments operator+(const DensityMoments& a, const DensityMoments& b) {
  return {a.sum + b.sum, a.sum_of_squares + b.sum_of_squares};
}

// Adds each frame's density grid to its moments.
struct SumDensity {
  DensityGrid density;
  int frame_count = 0;
  DensityMoments* moments = nullptr;
};

// Starts as zeros, and every member only grows: minima are kept as reciprocals.
struct Extent {
  float u, v, w;  // largest magnitudes, in wavelengths
  float uv_squared;
  float inverse_w;
  float inverse_uv_squared;  // of the shortest spacing but zero
  float w_off_plane;
};

UVFLOW_INLINE Extent widest(const Extent& a, const Extent& b) {
  return {greater(a.u, b.u),
          greater(a.v, b.v),
          greater(a.w, b.w),
          greater(a.uv_squared, b.uv_squared),
          greater(a.inverse_w, b.inverse_w),
          greater(a.inverse_uv_squared, b.inverse_uv_squared),
          greater(a.w_off_plane, b.w_off_plane)};
}

struct Census {
  Extent extent;  // of the samples used
  unsigned long long counts[fate_count];
};

// Takes the census of one polarisation and, if `totals` is set, gives it its imaging weights.
struct Weigh {
  SampleView samples;
  int pol = 0;
  UvLimits limits;
  DensityGrid density;
  const DensityMoments* moments = nullptr;  // null unless weighting is Briggs
  double briggs_factor = 0;                 // (5 × 10^-R)²
  float taper_per_squared = 0;              // weights are multiplied by exp(-this × (u² + v²))

  const WPlane* plane = nullptr;
  Census* census = nullptr;
  double* totals = nullptr;  // one a frame

  [[nodiscard]] bool reweighs() const { return density.cells != nullptr || taper_per_squared > 0; }
};

// What one thread has seen, before it is added to the census.
class Tally {
 public:
  static constexpr int capacity = 255;  // samples, as each count has a byte

  UVFLOW_INLINE explicit Tally(WPlane plane) : plane_(plane) {}

  UVFLOW_INLINE void add(const Sample& sample, Fate fate) {
    counts_ += std::uint64_t{1} << 8 * static_cast<int>(fate);
    if (fate != Fate::used) return;
    const float squared = sample.u.high * sample.u.high + sample.v.high * sample.v.high;
    u_ = greater(u_, fabsf(sample.u.high));
    v_ = greater(v_, fabsf(sample.v.high));
    max_w_ = greater(max_w_, fabsf(sample.w.high));
    min_w_ = lesser(min_w_, fabsf(sample.w.high));
    off_plane_ = greater(off_plane_, fabsf(sample.w.high - plane_.per_u * sample.u.high -
                                           plane_.per_v * sample.v.high));
    max_squared_ = greater(max_squared_, squared);
    if (squared > 0) min_squared_ = lesser(min_squared_, squared);
  }

  [[nodiscard]] UVFLOW_INLINE unsigned count(int fate) const { return counts_ >> 8 * fate & 255; }
  [[nodiscard]] UVFLOW_INLINE Extent extent() const {
    return {u_, v_, max_w_, max_squared_, 1 / min_w_, 1 / min_squared_, off_plane_};
  }

 private:
  WPlane plane_;
  std::uint64_t counts_ = 0;
  float u_ = 0, v_ = 0, max_w_ = 0, max_squared_ = 0, off_plane_ = 0;
  float min_w_ = INFINITY, min_squared_ = INFINITY;
};

UVFLOW_INLINE float imaging_weight(const Weigh& op, const Sample& sample, float weight) {
  if (op.density.cells != nullptr) {
    const double density = op.density.cells[op.density.index_of(sample)];
    if (op.moments == nullptr) {
      weight /= static_cast<float>(density);
    } else {
      const DensityMoments& moments = op.moments[sample.frame];
      weight /=
          1 + static_cast<float>(op.briggs_factor * density * moments.sum / moments.sum_of_squares);
    }
  }
  if (op.taper_per_squared > 0) {
    const float squared = sample.u.high * sample.u.high + sample.v.high * sample.v.high;
    weight *= expf(-op.taper_per_squared * squared);
  }
  return weight;
}

// Takes a sample of one of the view's frames, with its stored weight. Returns its imaging weight.
// A GPU kernel that has only natural weights to give is much shorter.
template <bool may_reweigh = true>
UVFLOW_INLINE float weigh_sample(const Weigh& op, const Sample& sample, float stored,
                                 Tally& tally) {
  const Fate fate = op.limits.fate_of(sample, stored);
  tally.add(sample, fate);
  if (op.totals == nullptr) return 0;
  float weight = fate == Fate::used ? stored : weight_marking(fate);
  if (may_reweigh && fate == Fate::used) weight = imaging_weight(op, sample, stored);
  if (weight != stored) op.samples.weights[op.pol][sample.element] = weight;
  return greater(weight, 0.0F);
}

}  // namespace uvflow
