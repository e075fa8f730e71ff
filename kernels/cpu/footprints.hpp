// What spreading and gathering share: sorted samples in batches, and their taps as vectors.
// Functions that only prefetch must be inlined by force, or GCC drops the calls to them as idle.
#pragma once

#include <algorithm>

#include "kernels/cpu/sample_columns.hpp"
#include "kernels/cpu/vectors.hpp"
#include "kernels/stack.hpp"

namespace uvflow::cpu {

inline constexpr int batch_capacity = 64;

// Sorted samples, with their values and their places on the grid.
struct Batch : SampleColumns<batch_capacity> {
  Column<float, batch_capacity> re, im, column_phase, row_phase, layer_phase;
  Column<int, batch_capacity> mirrored, tile, column, row, layer;

  void fetch(const Spread& op, std::uint32_t first, std::uint32_t end) {
    count = std::min<std::uint32_t>(batch_capacity, end - first);
    gather(op.samples, [&](int i) {
      // Streaks are short and far apart, so each would start with a cache miss.
      prefetch(op, op.order[std::min(first + i + batch_capacity, end - 1)]);
      return op.order[first + i];
    });
    for (int i = 0; i < count; ++i) {
      const Complex value = op.weights != nullptr ? op.weighted_value(element[i]) : Complex{1, 0};
      re[i] = value.re, im[i] = value.im;
    }
  }

  template <bool has_w>
  void place(const GridLayout& shared) {
    const GridLayout layout = shared.knowing(has_w);
    for (int i = 0, end = count; i < end; ++i) {
      Sample sample = this->at(i);
      const Footprint at = layout.place(sample);
      const Complex value = value_on_grid(layout, sample, {re[i], im[i]}, at);
      re[i] = value.re, im[i] = value.im;
      mirrored[i] = static_cast<int>(at.conjugate);
      tile[i] = layout.tile_index(frame[i], at);
      column[i] = at.column.cell, column_phase[i] = at.column.phase;
      row[i] = at.row.cell, row_phase[i] = at.row.phase;
      layer[i] = at.layer.cell, layer_phase[i] = at.layer.phase;
    }
  }

  static UVFLOW_INLINE void prefetch(const Spread& op, std::uint32_t number) {
    const std::uint32_t row_index = op.samples.channel_count.quotient(number);
    const std::uint32_t element = op.samples.at(number).element;
    __builtin_prefetch(op.samples.rows + row_index);
    if (op.weights != nullptr) __builtin_prefetch(op.weights + element);
    if (op.values != nullptr) __builtin_prefetch(op.values + element);
  }
};

// One tile in every layer of the window, small enough for the first-level cache. Real and imaginary
// parts alternate. A footprint is always max_support wide, so its zeros can overhang the patch.
template <int lanes>
class Patch {
 protected:
  using Wide = typename Vector<lanes>::Type;
  static constexpr int vectors = 2 * max_support / lanes;  // in one row of a footprint
  static constexpr int row_floats = 2 * (patch_size + max_support);

  struct Taps {
    alignas(64) float columns[2 * max_support];  // each twice
    alignas(32) float rows[max_support];
    alignas(32) float layers[max_support];
    int first_layer, end_layer;  // within the window
  };

  explicit Patch(const Spread& op) : op_(op) {
    std::fill_n(&cells_[0][0][0], op.layout.layer_count * patch_size * row_floats, 0.0F);
    for (int power = 0; power < TapPolynomials::size; ++power) {
      for (int i = 0; i < 2 * max_support; ++i) {
        paired_columns_[power][i] = op.uv_kernel.coefficients[power][i / 2];
      }
    }
  }

  void evaluate(const Batch& batch, int i, Taps& taps) const {
    using Narrow = typename Vector<std::min(lanes, max_support)>::Type;
    evaluate_taps<Wide>(paired_columns_, batch.column_phase[i], taps.columns);
    evaluate_taps<Narrow>(op_.uv_kernel.coefficients, batch.row_phase[i], taps.rows);
    evaluate_taps<Narrow>(op_.w_kernel.coefficients, batch.layer_phase[i], taps.layers);
    taps.first_layer = std::max(batch.layer[i], 0);
    taps.end_layer = std::min(batch.layer[i] + op_.layout.w_support, op_.layout.layer_count);
  }

  float* footprint(const Batch& batch, int i, int layer) {
    return &cells_[layer][batch.row[i] - first_row_][2 * (batch.column[i] - first_column_)];
  }

  void enter(const Batch& batch, int i) {
    const GridLayout& layout = op_.layout;
    tile_ = batch.tile[i];
    frame_ = batch.frame[i];
    first_row_ = layout.tile_of(batch.row[i]) * layout.tile_size;
    first_column_ = layout.tile_of(batch.column[i]) * layout.tile_size;
  }

  [[nodiscard]] Complex* grid_row(int layer, int row) const {
    const std::size_t stored_row = op_.layout.stored_row(first_row_ + row);
    return op_.layer(frame_, layer) + stored_row * op_.layout.column.size;
  }

  UVFLOW_INLINE void prefetch(int layer) const {
    for (int row = 0; row < patch_size; ++row) {
      for (const int column : {0, patch_size / 2, patch_size - 1}) {
        __builtin_prefetch(grid_row(layer, row) + op_.layout.stored_column(first_column_ + column));
      }
    }
  }

  // Calls move(own, grid, floats) for one row of one layer: twice if it wraps around the grid.
  template <typename Move>
  void with_grid_row(int layer, int row, const Move& move) {
    const GridLayout& layout = op_.layout;
    const int first = layout.stored_column(first_column_);
    const int before_wrap = layout.column.size - first;
    auto* grid = reinterpret_cast<float*>(grid_row(layer, row));
    float* own = cells_[layer][row];
    if (before_wrap >= patch_size) return move(own, grid + 2 * first, 2 * patch_size);
    move(own, grid + 2 * first, 2 * before_wrap);
    move(own + 2 * before_wrap, grid, 2 * (patch_size - before_wrap));
  }

  const Spread& op_;
  int tile_ = -1, frame_ = 0, first_row_ = 0, first_column_ = 0;
  alignas(64) float cells_[StackLayers::max_layers][patch_size][row_floats];

 private:
  alignas(64) float paired_columns_[TapPolynomials::size][2 * max_support];
};

// Has a patch made by make(op, lanes) take each sorted sample, a range of them for each task.
template <typename Make>
void visit_sorted(const Spread& op, ThreadPool& pool, const Make& make) {
  // Long ranges keep threads on different parts of the grid.
  const std::size_t total = *op.sorted_count;
  const std::size_t grain = std::max<std::size_t>(total / (16 * pool.size()), 4096);
  pool.for_ranges(total, grain, [&](std::size_t first, std::size_t end) {
    vectorised([&](auto lanes) {
      const Spread own = op;  // a copy, which stores cannot alias
      auto patch = make(own, lanes);
      Batch batch;
      for (std::size_t start = first; start < end; start += batch_capacity) {
        batch.fetch(own, start, end);
        own.layout.has_w ? batch.place<true>(own.layout) : batch.place<false>(own.layout);
        for (int i = 0; i < batch.count; ++i) patch.take(batch, i);
      }
    });
  });
}

}  // namespace uvflow::cpu
