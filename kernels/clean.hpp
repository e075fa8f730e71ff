// CLEAN's minor cycle, after Clark: components are found among the brightest pixels alone, and
// then subtracted from the whole image by one convolution.
#pragma once

#include "kernels/shift.hpp"

namespace uvflow {

// A residual image, and where in it CLEAN may look.
struct SearchArea {
  const float* residual = nullptr;
  ShiftAxis x, y;
  bool has_horizon = false;
  const std::uint8_t* mask = nullptr;    // may be null
  const float* only_modelled = nullptr;  // if set, pixels where this model is zero are masked too

  [[nodiscard]] UVFLOW_INLINE bool is_sky(int column, int row) const {
    return !has_horizon ||
           !is_past_horizon(x.from_centre(column) * x.pixel_rad, y.from_centre(row) * y.pixel_rad);
  }
  [[nodiscard]] UVFLOW_INLINE bool allows(std::size_t pixel) const {
    return (mask == nullptr || mask[pixel] != 0) &&
           (only_modelled == nullptr || only_modelled[pixel] != 0);
  }
};

// Magnitudes order as their bits do, with NaN last.
UVFLOW_INLINE std::uint32_t magnitude_bits(float value) {
  return from_bits<std::uint32_t>(value) & 0x7fffffffU;
}

// Histograms of a residual's magnitudes, 16 bins to an octave.
struct ResidualStatistics {
  static constexpr int dropped_bits = 19;
  static constexpr int bins = 1 << (31 - dropped_bits);
  std::uint32_t sky[bins];
  std::uint32_t allowed[bins];
  std::uint32_t peak_bits;  // among the allowed pixels
};

// Adds to the statistics.
struct MeasureResidual {
  SearchArea area;
  ResidualStatistics* statistics = nullptr;
};

struct Candidate {
  std::uint32_t place;  // y << 15 | x
  float value;

  static constexpr int x_bits = 15;
  [[nodiscard]] UVFLOW_INLINE int x() const { return static_cast<int>(place % (1U << x_bits)); }
  [[nodiscard]] UVFLOW_INLINE int y() const { return static_cast<int>(place >> x_bits); }

  // Ranks by magnitude and then by place, so that the order of the list never matters.
  [[nodiscard]] UVFLOW_INLINE std::uint64_t rank() const {
    return std::uint64_t{magnitude_bits(value)} << 32 | place << 1 | (value < 0 ? 1 : 0);
  }
  static UVFLOW_INLINE Candidate with_rank(std::uint64_t rank) {
    const auto magnitude = from_bits<float>(static_cast<std::uint32_t>(rank >> 32));
    return {static_cast<std::uint32_t>(rank) >> 1, rank % 2 == 1 ? -magnitude : magnitude};
  }
};

// Starts as zeros.
struct MinorRound {
  std::uint32_t candidate_count;  // may be more than were kept
  std::uint32_t iterations;
  float peak;  // among the candidates, when it ended
  float flux;  // added to the model
};

// Lists the allowed pixels whose magnitude is at least `least`.
struct SelectCandidates {
  SearchArea area;
  float least = 0;
  Candidate* candidates = nullptr;
  std::uint32_t capacity = 0;
  MinorRound* round = nullptr;

  [[nodiscard]] UVFLOW_INLINE bool selects(int x, int y, Candidate& candidate) const {
    const std::size_t pixel = static_cast<std::size_t>(y) * area.x.size + x;
    candidate = {static_cast<std::uint32_t>(y << Candidate::x_bits | x), area.residual[pixel]};
    return fabsf(candidate.value) >= least && area.allows(pixel) && area.is_sky(x, y);
  }
};

// A real array that is transformed in place: `pitch` complex numbers a row.
struct PaddedImage {
  Complex* cells = nullptr;
  int width = 0;
  int height = 0;
  int pitch = 0;

  [[nodiscard]] UVFLOW_INLINE std::size_t cell_count() const {
    return static_cast<std::size_t>(height) * pitch;
  }
  [[nodiscard]] UVFLOW_INLINE float* row(int y) const {
    return reinterpret_cast<float*>(cells + static_cast<std::size_t>(y) * pitch);
  }
};

// Högbom's CLEAN among the candidates, all of it on the device.
struct FindComponents {
  const Candidate* candidates = nullptr;
  std::uint32_t capacity = 0;
  MinorRound* round = nullptr;

  const float* psf = nullptr;
  int width = 0;
  int height = 0;
  bool psf_repeats = false;  // as that of gridded planes does; otherwise it is zero past its edge

  float gain = 0;
  float floor = 0;
  std::uint32_t max_iterations = 0;

  // Each receives the components.
  float* model = nullptr;
  float* update = nullptr;
  PaddedImage components;

  [[nodiscard]] UVFLOW_INLINE float response(const Candidate& at, const Candidate& source) const {
    int x = at.x() - source.x() + width / 2;
    int y = at.y() - source.y() + height / 2;
    if (psf_repeats) {
      x = wrap(x, width);
      y = wrap(y, height);
    }
    const bool inside = x >= 0 && x < width && y >= 0 && y < height;
    const float value = psf[inside ? y * width + x : 0];
    return inside ? value : 0;
  }

  // A peak that has grown shows that the PSF no longer describes the residual.
  [[nodiscard]] UVFLOW_INLINE bool goes_on(std::uint32_t iteration, float peak,
                                           float first_peak) const {
    return iteration == 0 ||
           (iteration < max_iterations && fabsf(peak) > floor && fabsf(peak) < 1.2F * first_peak);
  }

  UVFLOW_INLINE void keep(const Candidate& at, float flux) const {
    if (flux == 0) return;
    const int pixel = at.y() * width + at.x();
    model[pixel] += flux;
    update[pixel] += flux;
    components.row(at.y())[at.x()] = flux;
  }
};

// Fills a padded array with an image or, if that is null, with exp(xx x² + xy x y + yy y²).
struct Pad {
  const float* image = nullptr;
  int width = 0;
  int height = 0;
  bool centre_at_origin = false;
  float xx = 0, xy = 0, yy = 0;
  PaddedImage padded;

  [[nodiscard]] UVFLOW_INLINE float value_at(int column, int row) const {
    const int x = wrap(column + (centre_at_origin ? width / 2 : 0), padded.width);
    const int y = wrap(row + (centre_at_origin ? height / 2 : 0), padded.height);
    if (x >= width || y >= height || column >= padded.width) return 0;
    if (image != nullptr) return image[y * width + x];
    const int dx = x - width / 2;
    const int dy = y - height / 2;
    const float exponent = xx * dx * dx + xy * dx * dy + yy * dy * dy;
    return exponent > -30 ? expf(exponent) : 0;
  }
};

struct MultiplySpectra {
  Complex* product = nullptr;
  const Complex* factor = nullptr;
  std::size_t count = 0;
  float scale = 1;

  UVFLOW_INLINE void apply(std::size_t i) const { product[i] = product[i] * factor[i] * scale; }
};

}  // namespace uvflow
