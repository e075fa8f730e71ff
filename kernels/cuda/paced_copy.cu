// A copy engine sends a download as fast as it can, and on some hosts that starves the uploads
// beside it. Spread evenly by a few blocks instead, the same bytes cost the uploads nothing.

#include <cuda/std/chrono>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

using Word = uint4;
constexpr int blocks = 8;  // enough loads in flight to keep up with a link

struct Runs {
  const std::byte* from;
  std::byte* to;
  std::size_t length, count, from_stride, to_stride;
};

__global__ void __launch_bounds__(block_size) paced_copy(const Runs runs, float ns_per_byte) {
  using GpuClock = ::cuda::std::chrono::system_clock;
  const GpuClock::time_point start = GpuClock::now();
  for (std::size_t done = thread_index() * sizeof(Word); done < runs.length * runs.count;
       done += blocks * block_size * sizeof(Word)) {
    const std::size_t run = done / runs.length;
    const std::size_t within = done % runs.length;
    const Word word = *reinterpret_cast<const Word*>(runs.from + run * runs.from_stride + within);
    const ::cuda::std::chrono::nanoseconds due(static_cast<long long>(done * ns_per_byte));
    while (GpuClock::now() - start < due) __nanosleep(64);
    *reinterpret_cast<Word*>(runs.to + run * runs.to_stride + within) = word;
  }
}

}  // namespace

bool can_be_paced(const Copy& op) {
  const auto addresses = reinterpret_cast<std::uintptr_t>(op.first_run.data()) |
                         reinterpret_cast<std::uintptr_t>(op.to);
  return op.spread_over_ns > 0 &&
         (addresses | op.first_run.size() | op.from_stride | op.to_stride) % sizeof(Word) == 0;
}

void run_paced(const Copy& op, Stream& stream) {
  stream.launch(
      paced_copy, blocks, block_size,
      {op.first_run.data(), op.to, op.first_run.size(), op.count, op.from_stride, op.to_stride},
      op.spread_over_ns / op.bytes_moved());
}

}  // namespace uvflow::cuda
