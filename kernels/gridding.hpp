// Convolutional gridding. Samples are sorted into bins, a tile of the grid and a w layer each, so
// that a bin's samples can be summed in one small patch before it is added to the grid.
#pragma once

#include "kernels/polynomial.hpp"
#include "kernels/samples.hpp"
#include "kernels/taps.hpp"

namespace uvflow {

inline constexpr int patch_size = 16;
inline constexpr int min_support = 3;
inline constexpr int max_support = 8;
using TapPolynomials = Taps<max_support>;

// Counts cells from the first that any sample reaches.
struct AxisScale {
  Split cells_per_wavelength;
  float offset = 0;
  int last_cell = 0;
  float period = 0;  // set if samples lie beyond the grid, which repeats
  float inverse_period = 0;

  [[nodiscard]] UVFLOW_INLINE AxisPosition place(Split coordinate, bool may_repeat) const {
    const float near = floorf(fmaf(coordinate.high, cells_per_wavelength.high, offset));
    const float skipped = may_repeat ? period * floorf((near + 0.5F) * inverse_period) : 0;
    // Planning leaves room for every sample; the clamp keeps memory safe whatever they hold.
    const float cell = lesser(greater(0.0F, near - skipped), static_cast<float>(last_cell));
    return {static_cast<int>(cell),
            2 * multiply_add(coordinate, cells_per_wavelength, offset - (cell + skipped)) - 1};
  }
};

struct GridAxis {
  AxisScale scale;
  int size = 0;
  int first_frequency = 0;  // of cell 0
  int tile_count = 0;
};

// Where a sample lands.
struct Footprint {
  AxisPosition column, row, layer;
  bool conjugate;
};

// A grid is [frame][layer][stored_rows][column.size]. Columns are in the transform's order, and
// rows start from the first that is occupied.
//
// A flat grid's rows run along u, and samples are mirrored onto one half of it. With w terms, rows
// run along v, since the transform transposes, and samples are mirrored onto w ≥ 0.
struct GridLayout {
  bool has_w = false;
  GridAxis column, row;
  int stored_rows = 0;
  int tile_size = 1;  // patch_size + 1 - support
  float inverse_tile_size = 1;

  AxisScale w;
  int w_support = 1;
  Split turns_per_w;    // the part of the w phase that is the same for every pixel
  int first_layer = 0;  // the window of layers that is in memory
  int layer_count = 1;

  // Given a constant, it keeps the choice of axes out of a loop.
  [[nodiscard]] UVFLOW_INLINE GridLayout knowing(bool own_has_w) const {
    GridLayout known = *this;
    known.has_w = own_has_w;
    return known;
  }

  // A bin's layer is that of its first tap, which can lie below the window.
  [[nodiscard]] UVFLOW_INLINE int layer_bins() const { return layer_count + w_support - 1; }
  [[nodiscard]] UVFLOW_INLINE std::size_t layer_cells() const {
    return static_cast<std::size_t>(stored_rows) * column.size;
  }
  [[nodiscard]] UVFLOW_INLINE std::size_t bins_per_frame() const {
    return static_cast<std::size_t>(row.tile_count) * column.tile_count * layer_bins();
  }
  [[nodiscard]] UVFLOW_INLINE int tile_of(int cell) const {
    return static_cast<int>((static_cast<float>(cell) + 0.5F) * inverse_tile_size);
  }

  // The layer counts from the window's first.
  [[nodiscard]] UVFLOW_INLINE Footprint place(const Sample& sample) const {
    const Split along_row = has_w ? sample.v : sample.u;
    const Split across_rows = has_w ? sample.u : sample.v;
    const bool mirror = has_w ? sample.w.high < 0 : sample.v.high > 0;
    AxisPosition layer{0, 0};
    if (has_w) layer = w.place(negate_if(mirror, sample.w), false);
    layer.cell -= first_layer;
    // Only prediction takes samples beyond the grid, and it always has layers.
    return {column.scale.place(negate_if(mirror, along_row), has_w),
            row.scale.place(negate_if(mirror, across_rows), has_w), layer, mirror};
  }

  // Tiles count through every frame.
  [[nodiscard]] UVFLOW_INLINE int tile_index(int frame, const Footprint& at) const {
    return (frame * row.tile_count + tile_of(at.row.cell)) * column.tile_count +
           tile_of(at.column.cell);
  }

  // -1 for a sample that misses the window. Layers run fastest, to keep neighbours in the cache.
  [[nodiscard]] UVFLOW_INLINE int bin_of(int frame, const Footprint& at) const {
    const int layer = at.layer.cell + w_support - 1;
    const int bin = tile_index(frame, at) * layer_bins() + layer;
    return (frame | layer | (layer_bins() - 1 - layer)) >= 0 ? bin : -1;
  }

  [[nodiscard]] UVFLOW_INLINE int stored_row(int cell) const { return wrap(cell, row.size); }
  [[nodiscard]] UVFLOW_INLINE int row_frequency(int stored) const {
    return wrap(stored + row.first_frequency, row.size);
  }
  [[nodiscard]] UVFLOW_INLINE int stored_column(int cell) const {
    return wrap(cell + column.first_frequency, column.size);
  }
};

// A counting sort of the samples that any polarisation uses.
struct SortSamples {
  SampleView samples;
  GridLayout layout;
  std::uint32_t* bins = nullptr;   // receives each bin's end, and then the number sorted
  std::uint32_t* order = nullptr;  // sample numbers

  [[nodiscard]] UVFLOW_INLINE std::size_t bin_count() const {
    return layout.bins_per_frame() * samples.frame_count;
  }
};

// A polarisation at a time, so that a GPU has all of the samples' loads in flight together.
template <int count>
UVFLOW_INLINE void find_used(const SampleView& samples, const std::uint32_t (&elements)[count],
                             bool (&used)[count]) {
  for (int i = 0; i < count; ++i) used[i] = samples.weights[0][elements[i]] > 0;
  UVFLOW_NO_UNROLL
  for (int pol = 1; pol < samples.pol_count; ++pol) {
    for (int i = 0; i < count; ++i) used[i] = used[i] || samples.weights[pol][elements[i]] > 0;
  }
}

// Adds one product's sorted samples to its grid.
struct Spread {
  SampleView samples;
  const Complex* values = nullptr;  // null for a PSF
  const float* weights = nullptr;   // null when it stands for a Gather
  GridLayout layout;
  TapPolynomials uv_kernel, w_kernel;
  const std::uint32_t* order = nullptr;
  const std::uint32_t* bin_ends = nullptr;
  const std::uint32_t* sorted_count = nullptr;
  Complex* grid = nullptr;

  // Millions of samples can share a cell, which is too many to add in single precision. So a
  // crowded patch is moved into doubles this often, and reaches the grid in one addition.
  static constexpr std::uint32_t max_run = 256;

  [[nodiscard]] UVFLOW_INLINE Complex* layer(int frame, int index) const {
    return grid +
           (static_cast<std::size_t>(frame) * layout.layer_count + index) * layout.layer_cells();
  }
  [[nodiscard]] UVFLOW_INLINE Complex weighted_value(std::uint32_t element) const {
    const Complex value = values != nullptr ? values[element] : Complex{1, 0};
    return value * greater(weights[element], 0.0F);
  }
};

// A weighted value as it is gridded: mirrored with its sample, and turned by the common w phase.
UVFLOW_INLINE Complex value_on_grid(const GridLayout& layout, const Sample& sample, Complex value,
                                    const Footprint& at) {
  if (layout.has_w) value = value * phasor(fraction_of_product(sample.w, layout.turns_per_w));
  return {value.re, at.conjugate ? -value.im : value.im};
}

}  // namespace uvflow
