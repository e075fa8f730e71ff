// cuFFT is at its fastest on contiguous lines, so the layers are transposed between their two
// passes. The first pass then takes only occupied rows, and the second only wanted columns.

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

constexpr int tile = 32;
constexpr int tile_rows_at_once = block_size / tile;

__global__ void __launch_bounds__(block_size) transpose(const __grid_constant__ StackLayers op) {
  __shared__ Complex cells[tile][tile + 1];
  const GridLayout& layout = op.layout;
  const int first_frequency = blockIdx.x * tile;
  const int first_y = blockIdx.y * tile;
  const Complex* from = op.grid + blockIdx.z * layout.layer_cells();
  Complex* to = op.transposed + static_cast<std::size_t>(blockIdx.z) * op.height * layout.row.size;

  const int y = first_y + threadIdx.x;
#pragma unroll
  for (int pass = 0; pass < tile; pass += tile_rows_at_once) {
    const int i = pass + threadIdx.y;
    const int frequency = lesser(first_frequency + i, layout.row.size - 1);
    const std::size_t row = layout.stored_row(frequency - layout.row.first_frequency);
    const bool stored = row < layout.stored_rows && y < op.height;
    cells[i][threadIdx.x] =
        stored ? from[row * layout.column.size + op.row_element(y)] : Complex{0, 0};
  }
  __syncthreads();
  const int frequency = first_frequency + threadIdx.x;
#pragma unroll
  for (int pass = 0; pass < tile; pass += tile_rows_at_once) {
    const int i = pass + threadIdx.y;
    if (first_y + i < op.height && frequency < layout.row.size) {
      to[static_cast<std::size_t>(first_y + i) * layout.row.size + frequency] =
          cells[threadIdx.x][i];
    }
  }
}

__global__ void __launch_bounds__(block_size) add_layers(const __grid_constant__ StackLayers op) {
  const int x = blockIdx.x * block_size + threadIdx.x;
  const int y = blockIdx.y;
  const std::size_t frame = blockIdx.z;
  if (x >= op.width) return;
  const std::size_t line = op.layout.row.size;
  const std::size_t layer_stride = line * op.height;
  const Complex* terms = op.transposed + frame * op.layout.layer_count * layer_stride + y * line +
                         op.column_element(x);

  const Screen screen = screen_at(op, x, y);
  Complex sum{0, 0};
#pragma unroll 4
  for (int layer = op.layout.layer_count - 1; layer >= 0; --layer) {
    sum = sum * screen.step + terms[layer * layer_stride];
  }
  float& pixel = op.images[(frame * op.height + y) * op.width + x];
  pixel = (op.accumulate ? pixel : 0) + (screen.first * sum).re;
}

}  // namespace

void run(const StackLayers& op, Stream& stream) {
  const GridLayout& layout = op.layout;
  const std::size_t layers = static_cast<std::size_t>(op.frame_count) * layout.layer_count;
  stream.transform_lines(op.grid, layout.column.size, layers * layout.stored_rows);
  stream.launch(transpose,
                dim3(blocks_for(layout.row.size, tile), blocks_for(op.height, tile), layers),
                dim3(tile, tile_rows_at_once), op);
  stream.transform_lines(op.transposed, layout.row.size, layers * op.height);
  stream.launch(add_layers, dim3(blocks_for(op.width, block_size), op.height, op.frame_count),
                block_size, op);
}

}  // namespace uvflow::cuda
