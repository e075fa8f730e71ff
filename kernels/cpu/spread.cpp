#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

template <int lanes>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Type __attribute__((vector_size(4 * lanes)));
};

// At any alignment.
template <typename Floats>
Floats load(const float* from) {
  Floats values;
  memcpy(&values, from, sizeof values);
  return values;
}

template <typename Floats>
void store(const Floats& values, float* to) {
  memcpy(to, &values, sizeof values);
}

// Threads add their patches to the grid a row at a time, under that row's lock.
class RowLocks {
 public:
  std::mutex& operator[](std::size_t row) { return locks_[row % locks_.size()].mutex; }

 private:
  struct alignas(64) Lock {
    std::mutex mutex;
  };
  std::array<Lock, 256> locks_;
};

// Up to `capacity` sorted samples, a member to an array so that working them out vectorises.
struct Batch {
  static constexpr int capacity = 64;
  template <typename T>
  using Column = std::array<T, capacity>;

  alignas(64) Column<float> u_high, u_low, v_high, v_low, w_high, w_low, re, im;
  Column<int> frame, tile, column, row, layer;
  Column<float> column_phase, row_phase, layer_phase;

  void gather(const Spread& op, std::uint32_t first, int count, std::uint32_t end) {
    for (int i = 0; i < count; ++i) {
      // Runs are short and far apart, so each would start with a cache miss.
      prefetch(op, op.order[std::min(first + i + capacity, end - 1)]);
      const Sample sample = op.samples.at(op.order[first + i]);
      const Complex value = op.weighted_value(sample.element);
      u_high[i] = sample.u.high, u_low[i] = sample.u.low;
      v_high[i] = sample.v.high, v_low[i] = sample.v.low;
      w_high[i] = sample.w.high, w_low[i] = sample.w.low;
      re[i] = value.re, im[i] = value.im;
      frame[i] = sample.frame;
    }
  }

  template <bool has_w>
  void place(GridLayout layout, int count) {
    layout.has_w = has_w;  // a constant, which keeps branches out of the loop
    for (int i = 0; i < count; ++i) {
      const Sample sample{{u_high[i], u_low[i]}, {v_high[i], v_low[i]}, {w_high[i], w_low[i]}};
      const Footprint at = layout.place(sample);
      const Complex value = value_on_grid(layout, sample, {re[i], im[i]}, at);
      re[i] = value.re, im[i] = value.im;
      tile[i] = layout.tile_index(frame[i], at);
      column[i] = at.column.cell, column_phase[i] = at.column.phase;
      row[i] = at.row.cell, row_phase[i] = at.row.phase;
      layer[i] = at.layer.cell, layer_phase[i] = at.layer.phase;
    }
  }

  static void prefetch(const Spread& op, std::uint32_t number) {
    const std::uint32_t row_index = op.samples.channel_count.quotient(number);
    const std::uint32_t element = op.samples.at(number).element;
    __builtin_prefetch(op.samples.rows + row_index);
    __builtin_prefetch(op.weights + element);
    if (op.values != nullptr) __builtin_prefetch(op.values + element);
  }
};

// One tile's sums, in every layer of the window, small enough for the first-level cache.
template <int lanes>
class Patch {
 public:
  Patch(const Spread& op, RowLocks& locks) : op_(op), locks_(locks) {
    std::fill_n(&cells_[0][0][0], op.layout.layer_count * patch_size * row_floats, 0.0F);
    std::fill_n(&aside_[0][0][0], op.layout.layer_count * patch_size * 2 * patch_size, 0.0);
  }

  void add(const Batch& batch, int i) {
    if (batch.tile[i] != tile_) move_to(batch, i);
    if (++added_ % Spread::max_run == 0) set_aside();
    // Real and imaginary parts alternate, so one row of a footprint is 2 × max_support floats.
    alignas(64) float footprint_row[2 * max_support];
    alignas(32) float row_taps[max_support];
    alignas(32) float layer_taps[max_support];
    evaluate_pairs(batch.column_phase[i], batch.re[i], batch.im[i], footprint_row);
    evaluate(op_.row_kernel, batch.row_phase[i], row_taps);
    evaluate(op_.w_kernel, batch.layer_phase[i], layer_taps);

    const int first_layer = std::max(batch.layer[i], 0);
    const int end_layer = std::min(batch.layer[i] + op_.layout.w_support, op_.layout.layer_count);
    first_layer_ = std::min(first_layer_, first_layer);
    end_layer_ = std::max(end_layer_, end_layer);
    const int support = op_.row_kernel.support;
    for (int layer = first_layer; layer < end_layer; ++layer) {
      Wide scaled[vectors];
      for (int v = 0; v < vectors; ++v) {
        scaled[v] = load<Wide>(footprint_row + v * lanes) * layer_taps[layer - batch.layer[i]];
      }
      float* cells =
          &cells_[layer][batch.row[i] - first_row_][2 * (batch.column[i] - first_column_)];
      UVFLOW_UNROLL
      for (int row = 0; row < max_support; ++row) {
        if (row == support) break;
        for (int v = 0; v < vectors; ++v) {
          float* sums = cells + row * row_floats + v * lanes;
          store(load<Wide>(sums) + scaled[v] * row_taps[row], sums);
        }
      }
    }
  }

  void flush() {
    if (added_ >= Spread::max_run) take_back();
    const GridLayout& layout = op_.layout;
    const int first_column = layout.stored_column(first_column_);
    const int before_wrap = std::min(patch_size, layout.column.size - first_column);
    for (int row = 0; row < patch_size && first_layer_ < end_layer_; ++row) {
      const std::size_t stored_row = layout.stored_row(first_row_ + row);
      const std::lock_guard lock(locks_[stored_row]);
      for (int layer = first_layer_; layer < end_layer_; ++layer) {
        auto* grid =
            reinterpret_cast<float*>(op_.layer(frame_, layer) + stored_row * layout.column.size);
        float* sums = cells_[layer][row];
        if (before_wrap == patch_size) {
          move_sums(sums, grid + 2 * first_column, 2 * patch_size);
        } else {
          move_sums(sums, grid + 2 * first_column, 2 * before_wrap);
          move_sums(sums + 2 * before_wrap, grid, 2 * (patch_size - before_wrap));
        }
      }
    }
  }

 private:
  using Wide = typename Vector<lanes>::Type;
  static constexpr int vectors = 2 * max_support / lanes;
  // A footprint is always max_support wide, so its zeros can overhang the patch.
  static constexpr int row_floats = 2 * (patch_size + max_support);

  static void evaluate(const TapPolynomials& kernel, float phase, float* taps) {
    using Taps = typename Vector<std::min(lanes, max_support)>::Type;
    horner<Taps>(kernel.coefficients, phase, taps);
  }

  void evaluate_pairs(float phase, float re, float im, float* taps) const {
    horner<Wide>(paired_.coefficients, phase, taps);
    Wide value;
    for (int lane = 0; lane < lanes; ++lane) value[lane] = lane % 2 == 0 ? re : im;
    for (int v = 0; v < vectors; ++v) store(load<Wide>(taps + v * lanes) * value, taps + v * lanes);
  }

  template <typename Floats, int count>
  static void horner(const float (&coefficients)[TapPolynomials::size][count], float phase,
                     float* taps) {
    for (std::size_t first = 0; first < count; first += sizeof(Floats) / sizeof(float)) {
      Floats sum{};
      UVFLOW_UNROLL
      for (int power = TapPolynomials::size - 1; power >= 0; --power) {
        sum = sum * phase + load<Floats>(&coefficients[power][first]);
      }
      store(sum, taps + first);
    }
  }

  static void move_sums(float* __restrict sums, float* __restrict grid, int count) {
    for (int i = 0; i < count; ++i) {
      grid[i] += sums[i];
      sums[i] = 0;
    }
  }

  template <typename Visit>
  void for_each_sum(const Visit& visit) {
    for (int layer = first_layer_; layer < end_layer_; ++layer) {
      for (int row = 0; row < patch_size; ++row) {
        for (int i = 0; i < 2 * patch_size; ++i)
          visit(cells_[layer][row][i], aside_[layer][row][i]);
      }
    }
  }

  void set_aside() {
    for_each_sum([](float& sum, double& aside) { aside += std::exchange(sum, 0); });
  }

  void take_back() {
    for_each_sum(
        [](float& sum, double& aside) { sum += static_cast<float>(std::exchange(aside, 0)); });
  }

  void move_to(const Batch& batch, int i) {
    flush();
    const GridLayout& layout = op_.layout;
    tile_ = batch.tile[i];
    frame_ = batch.frame[i];
    first_row_ = layout.tile_of(batch.row[i]) * layout.tile_size;
    first_column_ = layout.tile_of(batch.column[i]) * layout.tile_size;
    first_layer_ = layout.layer_count;
    end_layer_ = 0;
    added_ = 0;
  }

  // The column kernel with every tap twice.
  struct PairedKernel {
    explicit PairedKernel(const TapPolynomials& kernel) {
      for (int power = 0; power < TapPolynomials::size; ++power) {
        for (int i = 0; i < 2 * max_support; ++i) {
          coefficients[power][i] = kernel.coefficients[power][i / 2];
        }
      }
    }
    alignas(64) float coefficients[TapPolynomials::size][2 * max_support];
  };

  const Spread& op_;
  RowLocks& locks_;
  PairedKernel paired_{op_.column_kernel};
  int tile_ = -1, frame_ = 0, first_row_ = 0, first_column_ = 0, first_layer_ = 0, end_layer_ = 0;
  std::uint32_t added_ = 0;
  alignas(64) float cells_[StackLayers::max_layers][patch_size][row_floats];
  alignas(64) double aside_[StackLayers::max_layers][patch_size][2 * patch_size];
};

template <int lanes>
void spread_range(const Spread op, std::uint32_t first, std::uint32_t end, RowLocks& locks) {
  Patch<lanes> patch(op, locks);
  Batch batch;
  for (; first < end; first += Batch::capacity) {
    const int count = std::min<std::uint32_t>(Batch::capacity, end - first);
    batch.gather(op, first, count, end);
    op.layout.has_w ? batch.place<true>(op.layout, count) : batch.place<false>(op.layout, count);
    for (int i = 0; i < count; ++i) patch.add(batch, i);
  }
  patch.flush();
}

}  // namespace

void run(const Spread& op, ThreadPool& pool) {
  // Long ranges keep threads on different parts of the grid.
  const std::size_t count = *op.sorted_count;
  const std::size_t grain = std::max<std::size_t>(count / (16 * pool.size()), 4096);
  RowLocks locks;
  pool.for_ranges(count, grain, [&](std::size_t first, std::size_t end) {
    vectorised([&](auto lanes) { spread_range<lanes()>(op, first, end, locks); });
  });
}

}  // namespace uvflow::cpu
