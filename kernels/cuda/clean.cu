#include <algorithm>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

constexpr int finder_threads = 1024;
constexpr int candidates_per_thread = clean_candidates / finder_threads;

// Each block takes every gridDim.x-th row.
__global__ void __launch_bounds__(block_size) measure(const __grid_constant__ MeasureResidual op) {
  constexpr int bins = ResidualStatistics::bins;
  __shared__ ResidualStatistics own;
  for (int bin = threadIdx.x; bin < bins; bin += block_size) own.sky[bin] = own.allowed[bin] = 0;
  if (threadIdx.x == 0) own.peak_bits = 0;
  __syncthreads();
  const SearchArea& area = op.area;
  std::uint32_t peak_bits = 0;
  for (int y = blockIdx.x; y < area.y.size; y += gridDim.x) {
    for (int x = threadIdx.x; x < area.x.size; x += block_size) {
      const std::size_t pixel = static_cast<std::size_t>(y) * area.x.size + x;
      const std::uint32_t bits = magnitude_bits(area.residual[pixel]);
      if (!area.is_sky(x, y)) continue;
      atomicAdd(own.sky + (bits >> ResidualStatistics::dropped_bits), 1);
      if (!area.allows(pixel)) continue;
      atomicAdd(own.allowed + (bits >> ResidualStatistics::dropped_bits), 1);
      peak_bits = greater(peak_bits, bits);
    }
  }
  atomicMax(&own.peak_bits, peak_bits);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += block_size) {
    if (own.sky[bin] > 0) atomicAdd(op.statistics->sky + bin, own.sky[bin]);
    if (own.allowed[bin] > 0) atomicAdd(op.statistics->allowed + bin, own.allowed[bin]);
  }
  if (threadIdx.x == 0) atomicMax(&op.statistics->peak_bits, own.peak_bits);
}

__global__ void __launch_bounds__(block_size)
    select_candidates(const __grid_constant__ SelectCandidates op) {
  const int x = thread_index();
  Candidate candidate{};
  if (x >= op.area.x.size || !op.selects(x, blockIdx.y, candidate)) return;
  const std::uint32_t place = atomicAdd(&op.round->candidate_count, 1);
  if (place < op.capacity) op.candidates[place] = candidate;
}

__device__ std::uint64_t warp_maximum(std::uint64_t rank) {
  for (int distance = 1; distance < warp_size; distance *= 2) {
    rank = greater(rank, __shfl_xor_sync(whole_warp, rank, distance));
  }
  return rank;
}

// One block, which keeps the candidates in registers and needs one barrier for each component.
__global__ void __launch_bounds__(finder_threads)
    find_components(const __grid_constant__ FindComponents op) {
  __shared__ std::uint64_t warp_best[2][finder_threads / warp_size];
  const std::uint32_t count = lesser(op.round->candidate_count, op.capacity);
  const auto holds = [&](int i) { return i * finder_threads + threadIdx.x < count; };
  Candidate own[candidates_per_thread] = {};
  float fluxes[candidates_per_thread] = {};
#pragma unroll
  for (int i = 0; i < candidates_per_thread; ++i) {
    if (holds(i)) own[i] = op.candidates[i * finder_threads + threadIdx.x];
  }

  float first_peak = 0;
  float total = 0;
  for (std::uint32_t iteration = 0;; ++iteration) {
    std::uint64_t best = 0;
#pragma unroll
    for (int i = 0; i < candidates_per_thread; ++i) best = greater(best, own[i].rank());
    best = warp_maximum(best);
    if (lane_index() == 0) warp_best[iteration % 2][threadIdx.x / warp_size] = best;
    __syncthreads();
    const Candidate peak =
        Candidate::with_rank(warp_maximum(warp_best[iteration % 2][lane_index()]));
    if (iteration == 0) first_peak = fabsf(peak.value);
    if (!op.goes_on(iteration, peak.value, first_peak)) {
      if (threadIdx.x == 0) *op.round = {count, iteration, fabsf(peak.value), total};
      break;
    }
    const float flux = op.gain * peak.value;
    total += flux;
#pragma unroll
    for (int i = 0; i < candidates_per_thread; ++i) {
      const float share = holds(i) ? flux : 0;
      own[i].value -= share * op.response(holds(i) ? own[i] : peak, peak);
      if (own[i].place == peak.place) fluxes[i] += share;
    }
  }
#pragma unroll
  for (int i = 0; i < candidates_per_thread; ++i) op.keep(own[i], fluxes[i]);
}

__global__ void __launch_bounds__(block_size) pad(const __grid_constant__ Pad op) {
  const int x = thread_index();
  if (x < 2 * op.padded.pitch) op.padded.row(blockIdx.y)[x] = op.value_at(x, blockIdx.y);
}

__global__ void __launch_bounds__(block_size) multiply(const __grid_constant__ MultiplySpectra op) {
  if (thread_index() < op.count) op.apply(thread_index());
}

}  // namespace

void run(const MeasureResidual& op, Stream& stream) {
  const unsigned blocks = std::min(blocks_for(op.area.y.size, 4), 6U * stream.multiprocessors());
  stream.launch(measure, blocks, block_size, op);
}

void run(const SelectCandidates& op, Stream& stream) {
  stream.launch(select_candidates, dim3(blocks_for(op.area.x.size, block_size), op.area.y.size),
                block_size, op);
}

void run(const FindComponents& op, Stream& stream) {
  stream.launch(find_components, 1, finder_threads, op);
}

void run(const Pad& op, Stream& stream) {
  stream.launch(pad, dim3(blocks_for(2 * op.padded.pitch, block_size), op.padded.height),
                block_size, op);
}

void run(const MultiplySpectra& op, Stream& stream) {
  stream.launch(multiply, blocks_for(op.count, block_size), block_size, op);
}

}  // namespace uvflow::cuda
