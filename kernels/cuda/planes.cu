#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

// A thread takes one column of several rows, and loads them all before it stores any: memory
// reaches its bandwidth only with many loads in flight.
constexpr int fold_rows = 4;
constexpr int shift_rows = 8;
constexpr int block_columns = 128;
constexpr int block_rows = block_size / block_columns;

// Resident on a multiprocessor, which caps the registers. Turing has room for only four.
#if __CUDA_ARCH__ >= 800
constexpr int fold_blocks = 5;
#else
constexpr int fold_blocks = 4;
#endif

dim3 blocks_covering(int columns, int rows, int rows_per_thread, int frames) {
  return {blocks_for(columns, block_columns), blocks_for(rows, block_rows * rows_per_thread),
          static_cast<unsigned>(frames)};
}

template <CellFormat format>
__global__ void __launch_bounds__(block_size) sum_weights(const __grid_constant__ SumWeights op) {
  using Reduce = cub::BlockReduce<double, block_size>;
  __shared__ typename Reduce::TempStorage storage;
  const int frame = blockIdx.y;
  double sum = 0;
#pragma unroll 4
  for (std::size_t cell = blockIdx.x * block_size + threadIdx.x; cell < op.cell_count;
       cell += gridDim.x * block_size) {
    sum += read_cell<format>(op.cells, frame, cell).weight;
  }
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) atomicAdd(op.totals + frame, sum);
}

template <CellFormat format>
__global__ void __launch_bounds__(block_size, format == CellFormat::packed ? fold_blocks : 2)
    aggregate(const __grid_constant__ Aggregate op) {
  const int kx = blockIdx.x * block_columns + threadIdx.x;
  const int first_ky = blockIdx.y * block_rows + threadIdx.y;
  const int step = divide_up(op.y.size, fold_rows);
  const int frame = blockIdx.z;
  if (kx >= op.half_width() || first_ky >= step) return;

  Complex sums[fold_rows] = {};
  for (int i = 0; i < op.term_count; ++i) {
    const Aggregate::Term& term = op.terms[i];
    const Complex factor = frame_factor(term, frame);
    int non_finite = 0;
#pragma unroll
    for (int row = 0; row < fold_rows; ++row) {
      // Rows past the end repeat the last one, as a branch would hold the next loads back.
      int found = 0;
      const int ky = lesser(first_ky + row * step, op.y.size - 1);
      sums[row] = sums[row] + fold_cell<format>(op, term, factor, frame, kx, ky, found);
      if (first_ky + row * step < op.y.size) non_finite += found;
    }
    if (term.counts_non_finite && non_finite > 0) {
      atomicAdd(&op.summaries[frame].non_finite_cells, static_cast<unsigned long long>(non_finite));
    }
  }
#pragma unroll
  for (int row = 0; row < fold_rows; ++row) {
    if (op.centres && (kx + first_ky + row * step) % 2 != 0) sums[row] = sums[row] * -1;
  }
  if (op.quarters) split_into_quarters(sums, first_ky, op.y.size);
#pragma unroll
  for (int row = 0; row < fold_rows; ++row) {
    if (first_ky + row * step < op.y.size)
      op.half_row(frame, first_ky + row * step)[kx] = sums[row];
  }
}

// Returns the sum of the bits of the pixels stored.
__device__ unsigned long long shift_column(const Shift& op, int x, int first_y, int frame) {
  float sums[shift_rows];
#pragma unroll
  for (int row = 0; row < shift_rows; ++row) {
    sums[row] = op.source_row(frame, lesser(first_y + row, op.y.size - 1))[op.x.element(x)];
  }
  const float gain = frame_gain(op, frame);
  const float column_correction = op.corrects_taper ? op.x.correction_at(x) : 1;
  unsigned long long bits = 0;
#pragma unroll
  for (int row = 0; row < shift_rows; ++row) {
    const int y = first_y + row;
    if (y >= op.y.size) break;
    if (op.corrects_taper) sums[row] *= column_correction * op.y.correction_at(y);
    if (op.earlier != nullptr) sums[row] += op.earlier_row(frame, y)[x];
    const float pixel = finish_pixel(op, sums[row], gain, x, y);
    op.image_row(frame, y)[x] = pixel;
    bits += bits_of_stored(pixel);
  }
  return bits;
}

template <bool with_bits>
__global__ void __launch_bounds__(block_size) shift(const __grid_constant__ Shift op) {
  const int x = blockIdx.x * block_columns + threadIdx.x;
  const int first_y = (blockIdx.y * block_rows + threadIdx.y) * shift_rows;
  const int frame = blockIdx.z;
  if (x == 0 && first_y == 0 && op.summaries != nullptr)
    op.summaries[frame].weight_sum = frame_weight(op, frame);
  const unsigned long long bits = x < op.x.size ? shift_column(op, x, first_y, frame) : 0;
  if constexpr (with_bits) {
    using Reduce = cub::BlockReduce<unsigned long long, block_columns,
                                    cub::BLOCK_REDUCE_WARP_REDUCTIONS, block_rows>;
    __shared__ Reduce::TempStorage storage;
    const unsigned long long sum = Reduce(storage).Sum(bits);
    if (threadIdx.x == 0 && threadIdx.y == 0) atomicAdd(&op.summaries[frame].pixel_bits, sum);
  }
}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, shift<false>);
}

void run(const SumWeights& op, Stream& stream) {
  const unsigned blocks =
      std::min(blocks_for(op.cell_count, 8 * block_size), 8U * stream.multiprocessors());
  stream.launch(format_of(op.cells) == CellFormat::any ? sum_weights<CellFormat::any>
                                                       : sum_weights<CellFormat::plain>,
                dim3(blocks, op.frame_count), block_size, op);
}

void run(const Aggregate& op, Stream& stream) {
  const std::array kernels{aggregate<CellFormat::packed>, aggregate<CellFormat::plain>,
                           aggregate<CellFormat::any>};
  stream.launch(kernels.at(static_cast<std::size_t>(format_of(op))),
                blocks_covering(op.half_width(), op.y.size, fold_rows, op.frame_count),
                dim3(block_columns, block_rows), op);
}

void run(const Shift& op, Stream& stream) {
  stream.launch(sums_bits(op) ? shift<true> : shift<false>,
                blocks_covering(op.x.size, op.y.size, shift_rows, op.frame_count),
                dim3(block_columns, block_rows), op);
}

}  // namespace uvflow::cuda
