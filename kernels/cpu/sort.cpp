#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

// Neighbouring channels mostly share a bin, so the sort moves runs of samples.
// Calls on_run(bin, first, count) for each run in [first, end) that has a bin.
template <typename OnRun>
void for_each_run(const SortSamples op, std::uint32_t first, std::uint32_t end,
                  const OnRun& on_run) {
  int run_bin = -1;
  std::uint32_t run_start = first;
  for (std::uint32_t i = first; i < end; ++i) {
    const int bin = bin_of(op, op.samples.at(i));
    if (bin == run_bin) continue;
    if (run_bin >= 0) on_run(run_bin, run_start, i - run_start);
    run_bin = bin;
    run_start = i;
  }
  if (run_bin >= 0) on_run(run_bin, run_start, end - run_start);
}

}  // namespace

void run(const SortSamples& op, ThreadPool& pool) {
  const auto claim = [&](int bin, std::uint32_t count) {
    return std::atomic_ref(op.bins[bin]).fetch_add(count, std::memory_order_relaxed);
  };
  const std::span bins(op.bins, op.bin_count() + 1);
  std::fill(bins.begin(), bins.end(), 0);
  for_each_range(pool, op.samples.size(), 1, [&](std::size_t first, std::size_t end) {
    for_each_run(op, first, end,
                 [&](int bin, std::uint32_t /*start*/, std::uint32_t count) { claim(bin, count); });
  });
  std::uint32_t total = 0;
  for (std::uint32_t& bin : bins) total += std::exchange(bin, total);
  for_each_range(pool, op.samples.size(), 1, [&](std::size_t first, std::size_t end) {
    for_each_run(op, first, end, [&](int bin, std::uint32_t start, std::uint32_t count) {
      std::uint32_t* places = op.order + claim(bin, count);
      std::iota(places, places + count, start);
    });
  });
}

}  // namespace uvflow::cpu
