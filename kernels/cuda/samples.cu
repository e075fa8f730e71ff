#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

// Most candidates lose, and reading first spares them the queue for the atomic.
template <typename Word>
__device__ void raise_to(Word* maximum, Word candidate) {
  if (candidate > *static_cast<volatile Word*>(maximum)) atomicMax(maximum, candidate);
}

// Floats that are not negative order as their bits do.
__device__ void raise_to(float* maximum, float candidate) {
  raise_to(reinterpret_cast<unsigned*>(maximum), __float_as_uint(candidate));
}

__global__ void __launch_bounds__(block_size) decode_rows(const __grid_constant__ DecodeRows op) {
  using Reduce = cub::BlockReduce<TimeBounds, block_size>;
  __shared__ Reduce::TempStorage storage;
  TimeBounds bounds{};
  if (thread_index() < op.raw.count) bounds = decode_row(op, thread_index());
  bounds = Reduce(storage).Reduce(bounds, [](TimeBounds a, TimeBounds b) { return widest(a, b); });
  if (threadIdx.x == 0) {
    raise_to(&op.time_bounds->inverted_first, bounds.inverted_first);
    raise_to(&op.time_bounds->last, bounds.last);
  }
}

template <bool plain>
__global__ void __launch_bounds__(block_size)
    decode_samples(const __grid_constant__ DecodeSamples op) {
  const std::uint32_t row = op.out.channel_count.quotient(thread_index());
  if (row >= op.raw.count) return;
  decode_sample<plain>(op, row, thread_index() - row * op.out.channel_count.value());
}

__global__ void __launch_bounds__(block_size) apply_flags(const __grid_constant__ ApplyFlags op) {
  if (thread_index() < op.raw.count) flag_row(op, thread_index());
}

__global__ void __launch_bounds__(block_size) add_density(const __grid_constant__ AddDensity op) {
  const Sample sample = op.samples.at(lesser(thread_index(), op.samples.size() - 1));
  const float weight = op.samples.weights[op.pol][sample.element];
  const bool used = thread_index() < op.samples.size() && sample.frame >= 0 &&
                    op.limits.fate_of(sample, weight) == Fate::used;
  add_by_runs(op.density.cells, used ? static_cast<long long>(op.density.index_of(sample)) : -1,
              weight);
}

__global__ void __launch_bounds__(block_size) sum_density(const __grid_constant__ SumDensity op) {
  using Reduce = cub::BlockReduce<DensityMoments, block_size>;
  __shared__ Reduce::TempStorage storage;
  const double* cells = op.density.cells + blockIdx.y * op.density.cell_count();
  DensityMoments sums{};
  for (std::size_t i = thread_index(); i < op.density.cell_count(); i += gridDim.x * block_size) {
    sums = sums + DensityMoments{cells[i], cells[i] * cells[i]};
  }
  sums = Reduce(storage).Sum(sums);
  if (threadIdx.x == 0) {
    atomicAdd(&op.moments[blockIdx.y].sum, sums.sum);
    atomicAdd(&op.moments[blockIdx.y].sum_of_squares, sums.sum_of_squares);
  }
}

// A Tally with room for a whole block's samples.
struct BlockTally {
  Extent extent;
  unsigned counts[fate_count];

  __device__ BlockTally operator+(const BlockTally& other) const {
    BlockTally sum{widest(extent, other.extent)};
    for (int fate = 0; fate < fate_count; ++fate)
      sum.counts[fate] = counts[fate] + other.counts[fate];
    return sum;
  }
};

__device__ void add_to_census(const Tally& tally, Census& census) {
  using Reduce = cub::BlockReduce<BlockTally, block_size>;
  __shared__ Reduce::TempStorage storage;
  BlockTally own{tally.extent()};
  for (int fate = 0; fate < fate_count; ++fate) own.counts[fate] = tally.count(fate);
  const BlockTally sum = Reduce(storage).Sum(own);
  if (threadIdx.x != 0) return;
  for (int fate = 0; fate < fate_count; ++fate) {
    const unsigned long long count = sum.counts[fate];
    if (count > 0) atomicAdd(census.counts + fate, count);
  }
  raise_to(&census.extent.u, sum.extent.u);
  raise_to(&census.extent.v, sum.extent.v);
  raise_to(&census.extent.w, sum.extent.w);
  raise_to(&census.extent.uv_squared, sum.extent.uv_squared);
  raise_to(&census.extent.inverse_w, sum.extent.inverse_w);
  raise_to(&census.extent.inverse_uv_squared, sum.extent.inverse_uv_squared);
  raise_to(&census.extent.w_off_plane, sum.extent.w_off_plane);
}

constexpr int weigh_loads = 4;  // in flight for each thread

// A block takes `rounds` × weigh_loads × block_size consecutive samples.
template <bool reweighs>
__global__ void __launch_bounds__(block_size, 4)
    weigh(const __grid_constant__ Weigh op, int rounds) {
  Tally tally(*op.plane);
  int frame = -1;
  float total = 0;
  std::uint32_t number = blockIdx.x * rounds * weigh_loads * block_size + threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    Sample samples[weigh_loads];
    float weights[weigh_loads];
#pragma unroll
    for (int i = 0; i < weigh_loads; ++i, number += block_size) {
      samples[i] = op.samples.at(lesser(number, op.samples.size() - 1));
      if (number >= op.samples.size()) samples[i].frame = -1;
      weights[i] = op.samples.weights[op.pol][samples[i].element];
    }
#pragma unroll
    for (int i = 0; i < weigh_loads; ++i) {
      if (samples[i].frame < 0) continue;
      if (samples[i].frame != frame && total > 0) {
        atomicAdd(op.totals + frame, static_cast<double>(total));
        total = 0;
      }
      frame = samples[i].frame;
      total += weigh_sample<reweighs>(op, samples[i], weights[i], tally);
    }
  }
  add_by_runs(op.totals, frame, total);
  add_to_census(tally, *op.census);
}

}  // namespace

void run(const DecodeRows& op, Stream& stream) {
  stream.launch(decode_rows, blocks_for(op.raw.count, block_size), block_size, op);
}

void run(const DecodeSamples& op, Stream& stream) {
  stream.launch(op.is_plain() ? decode_samples<true> : decode_samples<false>,
                blocks_for(op.raw.count * op.out.channel_count.value(), block_size), block_size,
                op);
}

void run(const ApplyFlags& op, Stream& stream) {
  stream.launch(apply_flags, blocks_for(op.raw.count, block_size), block_size, op);
}

void run(const AddDensity& op, Stream& stream) {
  stream.launch(add_density, blocks_for(op.samples.size(), block_size), block_size, op);
}

void run(const SumDensity& op, Stream& stream) {
  const unsigned blocks =
      std::min(blocks_for(op.density.cell_count(), 8 * block_size), 8U * stream.multiprocessors());
  stream.launch(sum_density, dim3(blocks, op.frame_count), block_size, op);
}

void run(const Weigh& op, Stream& stream) {
  // Long blocks share the cost of the reduction, as long as there are enough to fill the device.
  constexpr int per_round = weigh_loads * block_size;
  constexpr unsigned max_rounds = 16;
  static_assert(max_rounds * weigh_loads <= Tally::capacity);
  const int rounds =
      std::min(blocks_for(op.samples.size(), per_round * 8 * stream.multiprocessors()), max_rounds);
  stream.launch(op.reweighs() ? weigh<true> : weigh<false>,
                blocks_for(op.samples.size(), rounds * per_round), block_size, op, rounds);
}

}  // namespace uvflow::cuda
