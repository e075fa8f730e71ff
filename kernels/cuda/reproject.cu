#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/transpose.cuh"

namespace uvflow::cuda {
namespace {

__global__ void __launch_bounds__(FitPlane::picks) fit_plane(const __grid_constant__ FitPlane op) {
  using Reduce = cub::BlockReduce<PlaneSums, FitPlane::picks>;
  __shared__ Reduce::TempStorage storage;
  const PlaneSums sums = Reduce(storage).Sum(op.sums_of(threadIdx.x));
  if (threadIdx.x == 0) *op.plane = sums.solve();
}

__global__ void __launch_bounds__(block_size)
    subtract_plane(const __grid_constant__ SubtractPlane op) {
  if (thread_index() < op.samples.row_count) op.apply(thread_index());
}

// Calls use(cell, tap) for each cell of the moved line that one element is made from.
template <typename Use>
__device__ void for_each_tap(const Resample& op, int line, int element, const Use& use) {
  const AxisPosition source = op.source_of(line, element);
  float* cells = op.moved_line(blockIdx.z, line) + source.cell;
#pragma unroll
  for (int tap = 0; tap < resampling_taps / 2; ++tap) {
    float near, far;
    op.taps.tap_pair(tap, source.phase, near, far);
    use(cells[tap], near);
    use(cells[resampling_taps - 1 - tap], far);
  }
}

__global__ void __launch_bounds__(block_size) resample(const __grid_constant__ Resample op) {
  transpose_into(op.placed, op.placed_length, op.line_count, [&](int element, int line) {
    float sum = 0;
    for_each_tap(op, line, element, [&](float cell, float tap) { sum += cell * tap; });
    return sum;
  });
}

__global__ void __launch_bounds__(block_size) unresample(const __grid_constant__ Resample op) {
  const int element = blockIdx.x * tile + threadIdx.x;
  const int line = blockIdx.y * tile_rows_at_once + threadIdx.y;
  if (element >= op.placed_length || line >= op.line_count) return;
  const float flux = op.placed_row(blockIdx.z, element)[line];
  // Most of a model is empty.
  if (flux == 0) return;
  for_each_tap(op, line, element, [&](float& cell, float tap) { atomicAdd(&cell, flux * tap); });
}

}  // namespace

void run(const FitPlane& op, Stream& stream) { stream.launch(fit_plane, 1, FitPlane::picks, op); }

void run(const SubtractPlane& op, Stream& stream) {
  stream.launch(subtract_plane, blocks_for(op.samples.row_count, block_size), block_size, op);
}

void run(const Resample& op, Stream& stream) {
  stream.launch(resample, tiles_covering(op.placed_length, op.line_count, op.frame_count),
                tile_threads(), op);
}

void run(const Unresample& op, Stream& stream) {
  const Resample& twin = op.twin;
  const dim3 blocks(blocks_for(twin.placed_length, tile),
                    blocks_for(twin.line_count, tile_rows_at_once), twin.frame_count);
  stream.launch(unresample, blocks, tile_threads(), twin);
}

}  // namespace uvflow::cuda
