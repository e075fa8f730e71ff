#include <mutex>
#include <utility>

#include "kernels/cpu/footprints.hpp"
#include "kernels/cpu/kernels.hpp"

namespace uvflow::cpu {
namespace {

// Threads add their patches to the grid a stripe of rows at a time, under that stripe's lock.
class StripeLocks {
 public:
  std::mutex& of(int frame, int stored_row) {
    return locks_[(61U * frame + stored_row / stripe_rows) % locks_.size()].mutex;
  }

 private:
  static constexpr int stripe_rows = 4;  // fewer than a patch has, so that neighbours can overlap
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
  SumPatch(const Spread& op, StripeLocks& locks) : Base(op), locks_(locks) {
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
    for (int layer = std::max(end_layer_, taps.first_layer); layer < taps.end_layer; ++layer) {
      this->prefetch(layer);
    }
    first_layer_ = std::min(first_layer_, taps.first_layer);
    end_layer_ = std::max(end_layer_, taps.end_layer);
    const int support = op_.uv_kernel.support;
    first_used_row_ = std::min(first_used_row_, batch.row[i] - this->first_row_);
    end_used_row_ = std::max(end_used_row_, batch.row[i] - this->first_row_ + support);

    Wide value;
    for (int lane = 0; lane < lanes; ++lane)
      value[lane] = lane % 2 == 0 ? batch.re[i] : batch.im[i];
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
    std::unique_lock<std::mutex> lock;
    for (int row = first_used_row_; row < end_used_row_; ++row) {
      std::mutex& stripe = locks_.of(this->frame_, op_.layout.stored_row(this->first_row_ + row));
      if (lock.mutex() != &stripe) {
        lock = {};  // first, as holding two could deadlock
        lock = std::unique_lock(stripe);
      }
      for (int layer = first_layer_; layer < end_layer_; ++layer) {
        this->with_grid_row(layer, row,
                            [](float* __restrict sums, float* __restrict grid, int count) {
                              for (int i = 0; i < count; ++i) grid[i] += std::exchange(sums[i], 0);
                            });
      }
    }
    first_layer_ = StackLayers::max_layers;
    first_used_row_ = patch_size;
    end_layer_ = end_used_row_ = added_ = 0;
  }

  StripeLocks& locks_;
  int first_layer_ = StackLayers::max_layers;  // of those in use
  int end_layer_ = 0;
  int first_used_row_ = patch_size, end_used_row_ = 0;
  std::uint32_t added_ = 0;
  alignas(64) double aside_[StackLayers::max_layers][patch_size][2 * patch_size];
};

}  // namespace

void run(const Spread& op, ThreadPool& pool) {
  StripeLocks locks;
  visit_sorted(op, pool,
               [&](const Spread& own, auto lanes) { return SumPatch<lanes()>(own, locks); });
}

}  // namespace uvflow::cpu
