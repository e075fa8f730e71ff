// A warp keeps a bin's patch in registers: 4 rows × 2 columns a lane, in each of the layers that
// the bin reaches. Each lane works out one sample's taps, and the warp then adds all 32 in turn.

#include <algorithm>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

constexpr int warps_per_block = 4;
constexpr int lane_rows = 4;
constexpr int lane_columns = 2;
constexpr int half_patch = patch_size / lane_columns;
constexpr std::uint32_t longest_run = 1024;  // of one warp

// A bin with this many samples is crowded. Its patch in doubles is the one numbered by its start
// divided by this, which no other crowded bin can share.
constexpr std::uint32_t crowd = 16384;

template <int layers>
struct CrowdedPatch {
  double sums[layers][lane_rows][lane_columns][2][warp_size];
};

struct BinRange {
  std::uint32_t start, end;

  __device__ BinRange(const Spread& op, const Sample& sample) {
    const int bin = op.layout.bin_of(sample.frame, op.layout.place(sample));
    start = bin > 0 ? op.bin_ends[bin - 1] : 0;
    end = op.bin_ends[bin];
  }
  [[nodiscard]] __device__ bool is_crowded() const { return end - start >= crowd; }
};

// One sample, as every lane reads it. Taps are zero outside its footprint.
template <int layers>
struct alignas(16) StagedSample {
  float rows[patch_size];
  // A lane's columns are half a patch apart, so that its atomics coalesce, but adjacent here.
  float columns[half_patch][lane_columns];
  // An odd number of 16-byte words keeps the lanes' stores in different banks.
  Complex values[(divide_up(layers, 2) | 1) * 2];
};

// Where a patch lies. Its first layer may be below the window, and its last above.
struct PatchPlace {
  int frame, first_row, first_column, first_layer;
};

__device__ PatchPlace place_of(const GridLayout& layout, int frame, const Footprint& at) {
  return {frame, layout.tile_of(at.row.cell) * layout.tile_size,
          layout.tile_of(at.column.cell) * layout.tile_size, at.layer.cell};
}

template <int layers>
__device__ PatchPlace stage(const Spread& op, const Sample& sample, Complex value,
                            StagedSample<layers>& staged) {
  const GridLayout& layout = op.layout;
  const Footprint at = layout.place(sample);
  const PatchPlace place = place_of(layout, sample.frame, at);
#pragma unroll
  for (int i = 0; i < 2 * patch_size / 4; ++i) reinterpret_cast<float4*>(&staged)[i] = {};
#pragma unroll
  for (int tap = 0; tap < max_support; ++tap) {
    if (tap >= op.row_kernel.support) break;
    const unsigned column = at.column.cell - place.first_column + tap;
    staged.rows[at.row.cell - place.first_row + tap] = op.row_kernel.tap(tap, at.row.phase);
    staged.columns[column % half_patch][column / half_patch] =
        op.column_kernel.tap(tap, at.column.phase);
  }
  value = value_on_grid(layout, sample, value, at);
#pragma unroll
  for (int layer = 0; layer < layers; ++layer) {
    staged.values[layer] = layers == 1 ? value : value * op.w_kernel.tap(layer, at.layer.phase);
  }
  return place;
}

__device__ void add_to_cell(Complex* cell, Complex value) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float2*>(cell), float2{value.re, value.im});
#else
  atomicAdd(&cell->re, value.re);
  atomicAdd(&cell->im, value.im);
#endif
}

template <int layers>
class Patch {
 public:
  __device__ void add(const StagedSample<layers>& sample) {
    const float4 row_taps = reinterpret_cast<const float4*>(sample.rows)[lane_index() / half_patch];
    const float2 column_taps =
        reinterpret_cast<const float2*>(sample.columns)[lane_index() % half_patch];
    const float rows[lane_rows] = {row_taps.x, row_taps.y, row_taps.z, row_taps.w};
    const float columns[lane_columns] = {column_taps.x, column_taps.y};
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) {
      const Complex value = sample.values[layer];
#pragma unroll
      for (int row = 0; row < lane_rows; ++row) {
#pragma unroll
        for (int column = 0; column < lane_columns; ++column) {
          // Whichever pair of factors is multiplied first is shared, so take the fewer products.
          Complex& sum = sums_[layer][row][column];
          sum = sum + (layers == 1 ? value * columns[column] * rows[row]
                                   : value * (rows[row] * columns[column]));
        }
      }
    }
  }

  // Within a tile, the layers that both bins reach stay in registers.
  __device__ void move_to(const Spread& op, const PatchPlace& next) {
    const bool same_tile = next.frame == place_.frame && next.first_row == place_.first_row &&
                           next.first_column == place_.first_column;
    const int leaving = same_tile ? lesser(next.first_layer - place_.first_layer, layers) : layers;
#pragma unroll 1
    for (int i = 0; i < leaving && place_.frame >= 0; ++i) retire_first_layer(op);
    place_ = next;
  }

  __device__ void flush(const Spread& op) { move_to(op, {-1}); }

  __device__ void set_aside(CrowdedPatch<layers>& aside) {
    for_each_sum(aside, [](float& sum, double& total) {
      if (sum != 0) atomicAdd(&total, static_cast<double>(sum));
      sum = 0;
    });
  }

  __device__ void take_back(CrowdedPatch<layers>& aside) {
    for_each_sum(aside, [](float& sum, double total) { sum = static_cast<float>(total); });
  }

 private:
  template <typename Visit>
  __device__ void for_each_sum(CrowdedPatch<layers>& aside, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < layers * lane_rows * lane_columns; ++i) {
      const int layer = i / (lane_rows * lane_columns);
      const int row = i / lane_columns % lane_rows;
      const int column = i % lane_columns;
      visit(sums_[layer][row][column].re, aside.sums[layer][row][column][0][lane_index()]);
      visit(sums_[layer][row][column].im, aside.sums[layer][row][column][1][lane_index()]);
    }
  }

  __device__ void retire_first_layer(const Spread& op) {
    const GridLayout& layout = op.layout;
    const bool in_window = place_.first_layer >= 0 && place_.first_layer < layout.layer_count;
    Complex* cells = op.layer(place_.frame, place_.first_layer);
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const std::size_t stored_row =
          layout.stored_row(place_.first_row + lane_index() / half_patch * lane_rows + row);
#pragma unroll
      for (int column = 0; column < lane_columns; ++column) {
        const int stored_column = layout.stored_column(
            place_.first_column + lane_index() % half_patch + column * half_patch);
        const Complex sum = sums_[0][row][column];
        if (in_window && (sum.re != 0 || sum.im != 0)) {
          add_to_cell(cells + stored_row * layout.column.size + stored_column, sum);
        }
#pragma unroll
        for (int layer = 1; layer < layers; ++layer) {
          sums_[layer - 1][row][column] = sums_[layer][row][column];
        }
        sums_[layers - 1][row][column] = {0, 0};
      }
    }
    ++place_.first_layer;
  }

  Complex sums_[layers][lane_rows][lane_columns] = {};
  PatchPlace place_{-1};
};

__device__ PatchPlace from_lane(const PatchPlace& place, int lane) {
  return {__shfl_sync(whole_warp, place.frame, lane),
          __shfl_sync(whole_warp, place.first_row, lane),
          __shfl_sync(whole_warp, place.first_column, lane),
          __shfl_sync(whole_warp, place.first_layer, lane)};
}

// Each warp takes `run` consecutive sorted samples.
template <int layers>
__global__ void __launch_bounds__(warps_per_block* warp_size)
    spread(const __grid_constant__ Spread op, std::uint32_t run, CrowdedPatch<layers>* crowded) {
  __shared__ StagedSample<layers> block_staged[warps_per_block][warp_size];
  StagedSample<layers>* staged = block_staged[threadIdx.x / warp_size];
  const std::uint32_t first = (blockIdx.x * warps_per_block + threadIdx.x / warp_size) * run;
  const std::uint32_t end = lesser(first + run, *op.sorted_count);
  if (first >= end) return;

  // Lanes past the end repeat the last sample, which keeps them in its bin; they are never added.
  const auto number_at = [&](std::uint32_t start) {
    return op.order[lesser(start + lane_index(), end - 1)];
  };
  const BinRange first_bin(op, op.samples.at(op.order[first]));
  const bool sets_aside = first_bin.is_crowded() && first_bin.end >= end;
  crowded += first_bin.start / crowd;

  Patch<layers> patch;
  std::uint32_t next_number = number_at(first);
  for (std::uint32_t start = first; start < end; start += warp_size) {
    const Sample sample = op.samples.at(next_number);
    const Complex value = op.weighted_value(sample.element);
    next_number = number_at(start + warp_size);
    __syncwarp();
    const PatchPlace place = stage(op, sample, value, staged[lane_index()]);
    __syncwarp();

    const int count = lesser<std::uint32_t>(warp_size, end - start);
    unsigned bin_starts = run_starts(op.layout.bin_of(sample.frame, op.layout.place(sample)));
    for (int i = 0; i < count;) {
      patch.move_to(op, from_lane(place, i));
      bin_starts &= bin_starts - 1;
      const int bin_end = bin_starts != 0 ? __ffs(bin_starts) - 1 : count;
#pragma unroll(layers <= 2 ? 4 : 2)
      for (; i < bin_end; ++i) patch.add(staged[i]);
    }
    const std::uint32_t done = start + warp_size;
    if (sets_aside && ((done - first) % Spread::max_run == 0 || done >= end))
      patch.set_aside(*crowded);
  }
  patch.flush(op);
}

// One warp for each patch in doubles. The bin that it may belong to holds this sample.
template <int layers>
__global__ void add_crowded(const __grid_constant__ Spread op, CrowdedPatch<layers>* crowded) {
  const std::uint32_t position = (blockIdx.x + 1) * crowd - 1;
  if (position >= *op.sorted_count) return;
  const Sample sample = op.samples.at(op.order[position]);
  const BinRange bin(op, sample);
  if (!bin.is_crowded() || bin.start / crowd != blockIdx.x) return;
  Patch<layers> patch;
  patch.move_to(op, place_of(op.layout, sample.frame, op.layout.place(sample)));
  patch.take_back(crowded[blockIdx.x]);
  patch.flush(op);
}

template <int layers>
void run_with(const Spread& op, Stream& stream) {
  // Long runs add fewer patches to the grid, as long as there are enough to fill the device.
  const std::uint32_t wanted_warps = 128 * stream.multiprocessors();
  const std::uint32_t run = std::min(
      round_up<std::uint32_t>(divide_up(op.samples.size(), wanted_warps), warp_size), longest_run);
  const unsigned patches = op.samples.size() / crowd;
  const std::size_t bytes = patches * sizeof(CrowdedPatch<layers>);
  std::byte* scratch = stream.scratch(bytes);
  auto* crowded = reinterpret_cast<CrowdedPatch<layers>*>(scratch);
  if (patches > 0) stream.clear({scratch, bytes});
  stream.launch(spread<layers>, blocks_for(op.samples.size(), run * warps_per_block),
                warps_per_block * warp_size, op, run, crowded);
  if (patches > 0) stream.launch(add_crowded<layers>, patches, warp_size, op, crowded);
}

}  // namespace

void run(const Spread& op, Stream& stream) {
  constexpr std::array by_layers{run_with<1>, run_with<2>, run_with<3>, run_with<4>,
                                 run_with<5>, run_with<6>, run_with<7>, run_with<8>};
  static_assert(by_layers.size() == max_support);
  by_layers.at(op.layout.w_support - 1)(op, stream);
}

}  // namespace uvflow::cuda
