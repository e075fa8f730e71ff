#pragma once

#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {

inline constexpr int tile = 32;
inline constexpr int tile_rows_at_once = block_size / tile;

inline dim3 tile_threads() { return {tile, tile_rows_at_once}; }
inline dim3 tiles_covering(int lines, int length, unsigned sets) {
  return {blocks_for(length, tile), blocks_for(lines, tile), sets};
}

// Writes every element of `lines` lines of `length`, of which there is a set for each blockIdx.z.
// read(line, element) must be contiguous in `line`.
template <typename Value, typename Read>
__device__ void transpose_into(Value* to, int lines, int length, const Read& read) {
  __shared__ Value cells[tile][tile + 1];
  const int first_element = blockIdx.x * tile;
  const int first_line = blockIdx.y * tile;
#pragma unroll
  for (int pass = 0; pass < tile; pass += tile_rows_at_once) {
    const int i = pass + threadIdx.y;
    cells[i][threadIdx.x] = read(lesser<int>(first_line + threadIdx.x, lines - 1),
                                 lesser(first_element + i, length - 1));
  }
  __syncthreads();
  const int element = first_element + threadIdx.x;
#pragma unroll
  for (int pass = 0; pass < tile; pass += tile_rows_at_once) {
    const int i = pass + threadIdx.y;
    const std::size_t line = static_cast<std::size_t>(blockIdx.z) * lines + first_line + i;
    if (first_line + i < lines && element < length)
      to[line * length + element] = cells[threadIdx.x][i];
  }
}

}  // namespace uvflow::cuda
