// What spreading and gathering share: sorted samples in batches, and their taps as vectors.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/cpu/vectors.hpp"
#include "kernels/stack.hpp"

namespace uvflow::cpu {

// Up to `capacity` sorted samples, a member to an array so that working them out vectorises.
struct Batch {
  static constexpr int capacity = 64;
  template <typename T>
  using Column = std::array<T, capacity>;

  alignas(64) Column<float> u_high, u_low, v_high, v_low, w_high, w_low, re, im;
  Column<std::uint32_t> element;
  Column<int> mirrored, frame, tile, column, row, layer;
  Column<float> column_phase, row_phase, layer_phase;

  void fetch(const Spread& op, std::uint32_t first, int count, std::uint32_t end) {
    for (int i = 0; i < count; ++i) {
      // Runs are short and far apart, so each would start with a cache miss.
      prefetch(op, op.order[std::min(first + i + capacity, end - 1)]);
      const Sample sample = op.samples.at(op.order[first + i]);
      const Complex value =
          op.weights != nullptr ? op.weighted_value(sample.element) : Complex{1, 0};
      u_high[i] = sample.u.high, u_low[i] = sample.u.low;
      v_high[i] = sample.v.high, v_low[i] = sample.v.low;
      w_high[i] = sample.w.high, w_low[i] = sample.w.low;
      re[i] = value.re, im[i] = value.im;
      frame[i] = sample.frame, element[i] = sample.element;
    }
  }

  template <bool has_w>
  void place(const GridLayout& shared, int count) {
    const GridLayout layout = shared.knowing(has_w);
    for (int i = 0; i < count; ++i) {
      const Sample sample{{u_high[i], u_low[i]}, {v_high[i], v_low[i]}, {w_high[i], w_low[i]}};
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

  // Unless it is inlined at once, GCC takes a function of prefetches for idle, and drops its calls.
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

  // Calls move(own, grid, floats) for one row of one layer: twice if it wraps around the grid.
  template <typename Move>
  void with_grid_row(int layer, int row, const Move& move) {
    const GridLayout& layout = op_.layout;
    const std::size_t stored_row = layout.stored_row(first_row_ + row);
    const int first = layout.stored_column(first_column_);
    const int before_wrap = layout.column.size - first;
    auto* grid =
        reinterpret_cast<float*>(op_.layer(frame_, layer) + stored_row * layout.column.size);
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
      for (std::size_t start = first; start < end; start += Batch::capacity) {
        const int count = std::min<std::size_t>(Batch::capacity, end - start);
        batch.fetch(own, start, count, end);
        own.layout.has_w ? batch.place<true>(own.layout, count)
                         : batch.place<false>(own.layout, count);
        for (int i = 0; i < count; ++i) patch.take(batch, i);
      }
    });
  });
}

}  // namespace uvflow::cpu
