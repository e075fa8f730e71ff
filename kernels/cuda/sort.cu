// A counting sort. Neighbouring channels mostly share a bin, so a run of lanes shares one atomic.

#include <cub/device/device_scan.cuh>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/warp.cuh"

namespace uvflow::cuda {
namespace {

constexpr int samples_per_thread = 4;

// Counts each bin's samples or, once the bins hold their starts, puts the samples in place.
template <bool has_w, bool places>
__global__ void __launch_bounds__(block_size) bin_samples(const __grid_constant__ SortSamples op) {
  const std::uint32_t first = blockIdx.x * samples_per_thread * block_size + threadIdx.x;
  const GridLayout layout = op.layout.knowing(has_w);
  int bins[samples_per_thread];
  std::uint32_t elements[samples_per_thread];
#pragma unroll
  for (int i = 0; i < samples_per_thread; ++i) {
    const std::uint32_t number = first + i * block_size;
    const Sample sample = op.samples.at(lesser(number, op.samples.size() - 1));
    const int bin = layout.bin_of(sample.frame, layout.place(sample));
    bins[i] = number < op.samples.size() ? bin : -1;
    elements[i] = sample.element;
  }
  bool used[samples_per_thread];
  find_used(op.samples, elements, used);
  Run runs[samples_per_thread];
  std::uint32_t starts[samples_per_thread] = {};
#pragma unroll
  for (int i = 0; i < samples_per_thread; ++i) {
    if (!used[i]) bins[i] = -1;
    runs[i] = run_of(bins[i]);
    if (lane_index() == runs[i].first_lane && bins[i] >= 0) {
      starts[i] = atomicAdd(op.bins + bins[i], runs[i].end_lane - runs[i].first_lane);
    }
  }
  if constexpr (places) {
#pragma unroll
    for (int i = 0; i < samples_per_thread; ++i) {
      const std::uint32_t start = __shfl_sync(whole_warp, starts[i], runs[i].first_lane);
      if (bins[i] >= 0)
        op.order[start + lane_index() - runs[i].first_lane] = first + i * block_size;
    }
  }
}

void scan(std::span<std::uint32_t> bins, Stream& stream) {
  const auto count = static_cast<int>(bins.size());
  std::size_t bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, bins.data(), count), "sizing a scan");
  std::byte* scratch = stream.scratch(bytes);
  if (stream.rehearsing()) return;
  check(cub::DeviceScan::ExclusiveSum(scratch, bytes, bins.data(), count, stream.handle()),
        "scanning the bins");
}

}  // namespace

void run(const SortSamples& op, Stream& stream) {
  const std::span bins(op.bins, op.bin_count() + 1);
  const unsigned blocks = blocks_for(op.samples.size(), samples_per_thread * block_size);
  stream.clear(std::as_writable_bytes(bins));
  stream.launch(op.layout.has_w ? bin_samples<true, false> : bin_samples<false, false>, blocks,
                block_size, op);
  scan(bins, stream);
  stream.launch(op.layout.has_w ? bin_samples<true, true> : bin_samples<false, true>, blocks,
                block_size, op);
}

}  // namespace uvflow::cuda
