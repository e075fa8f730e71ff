#include "kernels/cpu/footprints.hpp"
#include "kernels/cpu/kernels.hpp"

namespace uvflow::cpu {
namespace {

template <int lanes>
class ReadPatch : Patch<lanes> {
  using Base = Patch<lanes>;
  using Base::row_floats, Base::vectors;
  using typename Base::Wide;

 public:
  ReadPatch(const Spread& twin, const Gather& gather) : Base(twin), gather_(gather) {}

  void take(const Batch& batch, int i) {
    if (batch.tile[i] != this->tile_) {
      this->enter(batch, i);
      loaded_until_ = 0;
    }
    typename Base::Taps taps;
    this->evaluate(batch, i, taps);
    // Within a tile, samples come in the order of their layers.
    for (int layer = std::max(loaded_until_, taps.first_layer); layer < taps.end_layer; ++layer) {
      for (int row = 0; row < patch_size; ++row) {
        this->with_grid_row(layer, row,
                            [](float* __restrict own, const float* __restrict grid, int count) {
                              for (int k = 0; k < count; ++k) own[k] = grid[k];
                            });
      }
    }
    loaded_until_ = taps.end_layer;

    const int support = this->op_.uv_kernel.support;
    Wide total{};
    for (int layer = taps.first_layer; layer < taps.end_layer; ++layer) {
      const float* cells = this->footprint(batch, i, layer);
      Wide sums[vectors] = {};
      UVFLOW_UNROLL
      for (int row = 0; row < max_support; ++row) {
        if (row == support) break;
        for (int v = 0; v < vectors; ++v) {
          sums[v] += load<Wide>(cells + row * row_floats + v * lanes) * taps.rows[row];
        }
      }
      for (int v = 0; v < vectors; ++v) {
        total +=
            sums[v] * (load<Wide>(taps.columns + v * lanes) * taps.layers[layer - batch.layer[i]]);
      }
    }
    Complex sum{0, 0};
    for (int lane = 0; lane < lanes; lane += 2) sum = sum + Complex{total[lane], total[lane + 1]};
    gather_.add(batch.element[i], {batch.re[i], batch.im[i]}, batch.mirrored[i] != 0, sum);
  }

 private:
  const Gather& gather_;
  int loaded_until_ = 0;
};

}  // namespace

void run(const Gather& op, ThreadPool& pool) {
  Spread twin = op.twin;
  twin.values = op.values;  // with no weights they are not read, but they are prefetched
  visit_sorted(twin, pool,
               [&](const Spread& own, auto lanes) { return ReadPatch<lanes()>(own, op); });
}

void run(const MixCorrelations& op, ThreadPool& pool) {
  for_each_range(pool, op.samples.size(), 1, [op](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) op.apply(i);
  });
}

}  // namespace uvflow::cpu
