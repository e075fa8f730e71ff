#include <mutex>
#include <utility>

#include "kernels/cpu/footprints.hpp"
#include "kernels/cpu/kernels.hpp"

namespace uvflow::cpu {
namespace {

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

template <int lanes>
class SumPatch : Patch<lanes> {
  using Base = Patch<lanes>;
  using Base::cells_, Base::op_, Base::row_floats, Base::vectors;
  using typename Base::Wide;

 public:
  SumPatch(const Spread& op, RowLocks& locks) : Base(op), locks_(locks) {
    std::fill_n(&aside_[0][0][0], op.layout.layer_count * patch_size * 2 * patch_size, 0.0);
  }
  SumPatch(const SumPatch&) = delete;
  SumPatch& operator=(const SumPatch&) = delete;
  ~SumPatch() { flush(); }

  void take(const Batch& batch, int i) {
    if (batch.tile[i] != this->tile_) {
      flush();
      this->enter(batch, i);
    }
    if (++added_ % Spread::max_run == 0) {
      for_each_sum([](float& sum, double& aside) { aside += std::exchange(sum, 0); });
    }
    typename Base::Taps taps;
    this->evaluate(batch, i, taps);
    first_layer_ = std::min(first_layer_, taps.first_layer);
    end_layer_ = std::max(end_layer_, taps.end_layer);

    Wide value;
    for (int lane = 0; lane < lanes; ++lane)
      value[lane] = lane % 2 == 0 ? batch.re[i] : batch.im[i];
    const int support = op_.uv_kernel.support;
    for (int layer = taps.first_layer; layer < taps.end_layer; ++layer) {
      Wide scaled[vectors];
      for (int v = 0; v < vectors; ++v) {
        scaled[v] =
            load<Wide>(taps.columns + v * lanes) * value * taps.layers[layer - batch.layer[i]];
      }
      float* cells = this->footprint(batch, i, layer);
      UVFLOW_UNROLL
      for (int row = 0; row < max_support; ++row) {
        if (row == support) break;
        for (int v = 0; v < vectors; ++v) {
          float* sums = cells + row * row_floats + v * lanes;
          store(load<Wide>(sums) + scaled[v] * taps.rows[row], sums);
        }
      }
    }
  }

 private:
  template <typename Visit>
  void for_each_sum(const Visit& visit) {
    for (int layer = first_layer_; layer < end_layer_; ++layer) {
      for (int row = 0; row < patch_size; ++row) {
        for (int i = 0; i < 2 * patch_size; ++i)
          visit(cells_[layer][row][i], aside_[layer][row][i]);
      }
    }
  }

  void flush() {
    if (added_ >= Spread::max_run) {
      for_each_sum(
          [](float& sum, double& aside) { sum += static_cast<float>(std::exchange(aside, 0)); });
    }
    for (int row = 0; row < patch_size && added_ > 0; ++row) {
      const std::lock_guard lock(locks_[op_.layout.stored_row(this->first_row_ + row)]);
      for (int layer = first_layer_; layer < end_layer_; ++layer) {
        this->with_grid_row(layer, row,
                            [](float* __restrict sums, float* __restrict grid, int count) {
                              for (int i = 0; i < count; ++i) grid[i] += std::exchange(sums[i], 0);
                            });
      }
    }
    first_layer_ = StackLayers::max_layers;
    end_layer_ = added_ = 0;
  }

  RowLocks& locks_;
  int first_layer_ = StackLayers::max_layers;  // of those in use
  int end_layer_ = 0;
  std::uint32_t added_ = 0;
  alignas(64) double aside_[StackLayers::max_layers][patch_size][2 * patch_size];
};

}  // namespace

void run(const Spread& op, ThreadPool& pool) {
  RowLocks locks;
  visit_sorted(op, pool,
               [&](const Spread& own, auto lanes) { return SumPatch<lanes()>(own, locks); });
}

}  // namespace uvflow::cpu
