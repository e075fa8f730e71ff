// cuFFT is at its fastest on contiguous lines, so the layers are transposed between their two
// passes. One pass then takes only occupied rows, and the other only the image's columns.

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/transpose.cuh"

namespace uvflow::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    grid_to_lines(const __grid_constant__ StackLayers op) {
  const GridLayout& layout = op.layout;
  const Complex* layer = op.grid + blockIdx.z * layout.layer_cells();
  transpose_into(op.transposed, op.height, layout.row.size, [&](int y, int frequency) {
    const std::size_t row = layout.stored_row(frequency - layout.row.first_frequency);
    return row < layout.stored_rows ? layer[row * layout.column.size + op.row_element(y)]
                                    : Complex{0, 0};
  });
}

__global__ void __launch_bounds__(block_size)
    lines_to_grid(const __grid_constant__ StackLayers op) {
  const GridLayout& layout = op.layout;
  const Complex* layer =
      op.transposed + static_cast<std::size_t>(blockIdx.z) * op.height * layout.row.size;
  transpose_into(op.grid, layout.stored_rows, layout.column.size, [&](int row, int element) {
    const std::size_t y = wrap(element + op.height / 2, layout.column.size);
    return y < op.height ? layer[y * layout.row.size + layout.row_frequency(row)] : Complex{0, 0};
  });
}

// Line blockIdx.y of the first layer of frame blockIdx.z.
__device__ Complex* own_line(const StackLayers& op) {
  const std::size_t line =
      static_cast<std::size_t>(blockIdx.z) * op.layout.layer_count * op.height + blockIdx.y;
  return op.transposed + line * op.layout.row.size;
}

__device__ std::size_t layer_stride(const StackLayers& op) {
  return static_cast<std::size_t>(op.layout.row.size) * op.height;
}

__global__ void __launch_bounds__(block_size) add_layers(const __grid_constant__ StackLayers op) {
  const int x = thread_index();
  if (x >= op.width) return;
  const Complex* terms = own_line(op) + op.column_element(x);
  const Screen screen = screen_at(op, x, blockIdx.y);
  Complex sum{0, 0};
#pragma unroll 4
  for (int layer = op.layout.layer_count - 1; layer >= 0; --layer) {
    sum = sum * screen.step + terms[layer * layer_stride(op)];
  }
  float& pixel =
      op.images[(static_cast<std::size_t>(blockIdx.z) * op.height + blockIdx.y) * op.width + x];
  pixel = (op.accumulate ? pixel : 0) + (screen.first * sum).re;
}

__global__ void __launch_bounds__(block_size)
    fill_layers(const __grid_constant__ UnstackLayers op) {
  const StackLayers& twin = op.twin;
  const int element = thread_index();
  if (element >= twin.layout.row.size) return;
  const int x = wrap(element + twin.width / 2, twin.layout.row.size);
  Screen screen{};
  Complex term{0, 0};
  // Most of a model is empty.
  if (const float flux = x < twin.width ? op.corrected(blockIdx.z, x, blockIdx.y) : 0; flux != 0) {
    screen = screen_at(twin, x, blockIdx.y);
    term = screen.first * flux;
  }
  for (int layer = 0; layer < twin.layout.layer_count; ++layer, term = term * screen.step) {
    own_line(twin)[layer * layer_stride(twin) + element] = term;
  }
}

unsigned layers_of(const StackLayers& op) { return op.frame_count * op.layout.layer_count; }

void transform_rows(const StackLayers& op, Stream& stream) {
  stream.transform_lines(op.grid, op.layout.column.size,
                         std::size_t{layers_of(op)} * op.layout.stored_rows);
}

void transform_columns(const StackLayers& op, Stream& stream) {
  stream.transform_lines(op.transposed, op.layout.row.size, std::size_t{layers_of(op)} * op.height);
}

void transpose(void (*kernel)(StackLayers), int lines, int length, const StackLayers& op,
               Stream& stream) {
  stream.launch(kernel, tiles_covering(lines, length, layers_of(op)), tile_threads(), op);
}

}  // namespace

void run(const StackLayers& op, Stream& stream) {
  transform_rows(op, stream);
  transpose(grid_to_lines, op.height, op.layout.row.size, op, stream);
  transform_columns(op, stream);
  stream.launch(add_layers, dim3(blocks_for(op.width, block_size), op.height, op.frame_count),
                block_size, op);
}

void run(const UnstackLayers& op, Stream& stream) {
  const StackLayers& twin = op.twin;
  stream.launch(fill_layers,
                dim3(blocks_for(twin.layout.row.size, block_size), twin.height, twin.frame_count),
                block_size, op);
  transform_columns(twin, stream);
  transpose(lines_to_grid, twin.layout.stored_rows, twin.layout.column.size, twin, stream);
  transform_rows(twin, stream);
}

}  // namespace uvflow::cuda
