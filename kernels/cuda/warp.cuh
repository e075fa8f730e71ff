#pragma once

#include "kernels/portable.hpp"

namespace uvflow::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;
inline constexpr int block_size = 256;

inline unsigned blocks_for(std::size_t count, std::size_t per_block) {
  return static_cast<unsigned>(divide_up(count, per_block));
}

// For one-dimensional blocks.
__device__ inline std::uint32_t thread_index() { return blockIdx.x * block_size + threadIdx.x; }
__device__ inline int lane_index() { return threadIdx.x % warp_size; }

// A bit for each lane whose key differs from that of the lane before it.
template <typename Key>
__device__ unsigned run_starts(Key key) {
  const Key previous = __shfl_up_sync(whole_warp, key, 1);
  return __ballot_sync(whole_warp, lane_index() == 0 || key != previous);
}

// Consecutive lanes with one key, which can share an atomic operation.
struct Run {
  int first_lane;
  int end_lane;
};

template <typename Key>
__device__ Run run_of(Key key) {
  const unsigned starts = run_starts(key);
  const unsigned up_to_here = whole_warp >> (warp_size - 1 - lane_index());
  const unsigned later = starts & ~up_to_here;
  return {warp_size - 1 - __clz(starts & up_to_here), later != 0 ? __ffs(later) - 1 : warp_size};
}

// Adds `value` to totals[index], unless the index is negative. Every lane must call it.
__device__ inline void add_by_runs(double* totals, long long index, float value) {
  const Run run = run_of(index);
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const float other = __shfl_down_sync(whole_warp, value, distance);
    if (lane_index() + distance < run.end_lane) value += other;
  }
  if (lane_index() == run.first_lane && index >= 0 && value != 0) {
    atomicAdd(totals + index, static_cast<double>(value));
  }
}

}  // namespace uvflow::cuda
