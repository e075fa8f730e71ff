// A warp keeps a bin's patch in registers: 4 rows × 2 columns a lane, in each of the layers that
// the bin reaches. Each lane works out one sample's taps, and the warp then takes all 32 in turn.
#pragma once

#include <algorithm>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {

inline constexpr int warps_per_block = 4;
inline constexpr int patch_threads = warps_per_block * warp_size;
inline constexpr int lane_rows = 4;
inline constexpr int lane_columns = 2;
inline constexpr int half_patch = patch_size / lane_columns;

// This lane's rows are 4 × its row group and the next three, and its columns are half a patch
// apart, so that its accesses coalesce. This is also how a tensor core's results are spread over a
// warp.
__device__ inline int row_group() { return lane_index() % (patch_size / lane_rows); }
__device__ inline int column_pair() { return lane_index() / (patch_size / lane_rows); }

// One sample, as every lane reads it. Taps are zero outside its footprint.
template <int layers>
struct alignas(16) StagedSample {
  float rows[patch_size];
  float columns[patch_size];
  // An odd number of 16-byte words keeps the lanes' stores in different banks.
  Complex values[(divide_up(layers, 2) | 1) * 2];

  __device__ void fill(const Spread& op, const Footprint& at, Complex value) {
    const GridLayout& layout = op.layout;
    const unsigned first_row = at.row.cell - layout.tile_of(at.row.cell) * layout.tile_size;
    const unsigned first_column =
        at.column.cell - layout.tile_of(at.column.cell) * layout.tile_size;
#pragma unroll
    for (int i = 0; i < 2 * patch_size / 4; ++i) reinterpret_cast<float4*>(this)[i] = {};
    const int last = op.uv_kernel.support - 1;
#pragma unroll
    for (int tap = 0; tap < max_support / 2; ++tap) {
      float near_row, far_row, near_column, far_column;
      op.uv_kernel.tap_pair(tap, at.row.phase, near_row, far_row);
      op.uv_kernel.tap_pair(tap, at.column.phase, near_column, far_column);
      // Past the middle, a pair only repeats another, which is cheaper than a branch.
      if (tap >= min_support && tap > last) continue;
      rows[first_row + tap] = near_row;
      rows[first_row + last - tap] = far_row;
      columns[first_column + tap] = near_column;
      columns[first_column + last - tap] = far_column;
    }
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) {
      values[layer] = layers == 1 ? value : value * op.w_kernel.tap(layer, at.layer.phase);
    }
  }
};

// The taps of this lane's cells.
struct LaneTaps {
  template <int layers>
  __device__ explicit LaneTaps(const StagedSample<layers>& sample) {
    const float4 row = reinterpret_cast<const float4*>(sample.rows)[row_group()];
    rows[0] = row.x, rows[1] = row.y, rows[2] = row.z, rows[3] = row.w;
    columns[0] = sample.columns[column_pair()];
    columns[1] = sample.columns[column_pair() + half_patch];
  }

  float rows[lane_rows];
  float columns[lane_columns];
};

// Where a patch lies. Its first layer may be below the window, and its last above.
struct PatchPlace {
  int frame = -1;
  int first_row = 0, first_column = 0, first_layer = 0;

  PatchPlace() = default;
  __device__ PatchPlace(const GridLayout& layout, int sample_frame, const Footprint& at)
      : frame(sample_frame),
        first_row(layout.tile_of(at.row.cell) * layout.tile_size),
        first_column(layout.tile_of(at.column.cell) * layout.tile_size),
        first_layer(at.layer.cell) {}

  [[nodiscard]] __device__ PatchPlace of_lane(int lane) const {
    PatchPlace place;
    place.frame = __shfl_sync(whole_warp, frame, lane);
    place.first_row = __shfl_sync(whole_warp, first_row, lane);
    place.first_column = __shfl_sync(whole_warp, first_column, lane);
    place.first_layer = __shfl_sync(whole_warp, first_layer, lane);
    return place;
  }

  // Within a tile, the layers that both bins reach stay in registers. This many do not.
  [[nodiscard]] __device__ int layers_changed_by(const PatchPlace& next, int layers) const {
    const bool same_tile =
        next.frame == frame && next.first_row == first_row && next.first_column == first_column;
    return same_tile ? lesser(next.first_layer - first_layer, layers) : layers;
  }
};

// Where this lane's cells lie, in any layer of a patch.
class LaneCells {
 public:
  __device__ LaneCells(const Spread& op, const PatchPlace& place) : op_(op), frame_(place.frame) {
#pragma unroll
    for (int i = 0; i < lane_rows; ++i) {
      rows_[i] = op.layout.stored_row(place.first_row + row_group() * lane_rows + i);
    }
#pragma unroll
    for (int i = 0; i < lane_columns; ++i) {
      columns_[i] = op.layout.stored_column(place.first_column + column_pair() + i * half_patch);
    }
  }

  [[nodiscard]] __device__ bool has(int layer) const {
    return layer >= 0 && layer < op_.layout.layer_count;
  }
  [[nodiscard]] __device__ Complex* at(int layer, int row, int column) const {
    return op_.layer(frame_, layer) +
           (static_cast<std::size_t>(rows_[row]) * static_cast<unsigned>(op_.layout.column.size) +
            columns_[column]);
  }

 private:
  const Spread& op_;
  int frame_;
  unsigned rows_[lane_rows], columns_[lane_columns];
};

template <int layers>
struct PatchCells {
  // Drops the first layer, and takes `last(row, column)` as the last.
  template <typename Last>
  __device__ void roll(const Last& last) {
#pragma unroll
    for (int i = 0; i < lane_rows * lane_columns; ++i) {
      const int row = i / lane_columns;
      const int column = i % lane_columns;
#pragma unroll
      for (int layer = 1; layer < layers; ++layer) {
        values[layer - 1][row][column] = values[layer][row][column];
      }
      values[layers - 1][row][column] = last(row, column);
    }
  }

  Complex values[layers][lane_rows][lane_columns] = {};
};

// The consecutive sorted samples that one warp takes.
struct WarpRun {
  // Long runs move fewer patches, as long as there are enough of them to fill the device.
  static std::uint32_t length_for(const Spread& op, const Stream& stream) {
    constexpr std::uint32_t longest = 1024;
    const std::uint32_t wanted_warps = 128 * stream.multiprocessors();
    return std::min(round_up<std::uint32_t>(divide_up(op.samples.size(), wanted_warps), warp_size),
                    longest);
  }

  __device__ WarpRun(const Spread& op, std::uint32_t length)
      : first((blockIdx.x * warps_per_block + threadIdx.x / warp_size) * length),
        end(lesser(first + length, *op.sorted_count)) {}

  // Lanes past the end repeat the last sample, which keeps them in its bin.
  [[nodiscard]] __device__ std::uint32_t number_at(const Spread& op, std::uint32_t start) const {
    return op.order[lesser(start + lane_index(), end - 1)];
  }

  // Moves the patch to each bin among the 32 samples from `start`, and has it take their own.
  template <int layers, typename Patch>
  __device__ void visit(const Spread& op, std::uint32_t start, int frame, const Footprint& at,
                        Patch& patch, StagedSample<layers>* staged) const {
    const PatchPlace place(op.layout, frame, at);
    const int count = lesser<std::uint32_t>(warp_size, end - start);
    unsigned bin_starts = run_starts(op.layout.bin_of(frame, at));
    for (int i = 0; i < count;) {
      patch.move_to(op, place.of_lane(i));
      bin_starts &= bin_starts - 1;
      const int bin_end = bin_starts != 0 ? __ffs(bin_starts) - 1 : count;
      patch.take(staged, i, bin_end);
      i = bin_end;
    }
  }

  std::uint32_t first, end;
};

// Calls use(std::integral_constant<int, layers>).
template <int most = max_support, typename Use>
void with_layers(int layers, const Use& use) {
  if (layers == most) return use(std::integral_constant<int, most>{});
  if constexpr (most > 1) with_layers<most - 1>(layers, use);
}

}  // namespace uvflow::cuda
