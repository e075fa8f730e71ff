#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

constexpr std::uint32_t batch_size = 256;

// Bins need only the high parts of coordinates. Gathering those first lets the rest vectorise.
template <bool has_w>
void find_bins(SortSamples op, std::uint32_t first, std::uint32_t count, int* __restrict bins) {
  op.layout = op.layout.knowing(has_w);
  float u[batch_size], v[batch_size], w[batch_size];
  const std::uint32_t channels = op.samples.channel_count.value();
  std::uint32_t row = op.samples.channel_count.quotient(first);
  for (std::uint32_t i = 0, column = first - row * channels; i < count; ++row, column = 0) {
    for (; column < channels && i < count; ++column, ++i) {
      const Sample sample = op.samples.at(row, column);
      u[i] = sample.u.high, v[i] = sample.v.high, w[i] = sample.w.high;
      bool used[1];
      find_used(op.samples, {sample.element}, used);
      bins[i] = used[0] ? sample.frame : -1;
    }
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    bins[i] = op.layout.bin_of(bins[i], op.layout.place({{u[i]}, {v[i]}, {w[i]}}));
  }
}

// Neighbouring channels mostly share a bin, so the sort moves runs of samples.
// Calls on_run(bin, first, count) for each run in [first, end) that has a bin.
template <typename OnRun>
void for_each_run(const SortSamples& op, std::uint32_t first, std::uint32_t end,
                  const OnRun& on_run) {
  for (; first < end; first += batch_size) {
    const std::uint32_t count = std::min(batch_size, end - first);
    int bins[batch_size];
    op.layout.has_w ? find_bins<true>(op, first, count, bins)
                    : find_bins<false>(op, first, count, bins);
    // Finding the starts without branching spares a misprediction for each run.
    std::uint32_t starts[batch_size + 1] = {0};
    std::uint32_t runs = 1;
    for (std::uint32_t i = 1; i < count; ++i) {
      starts[runs] = i;
      runs += static_cast<std::uint32_t>(bins[i] != bins[i - 1]);
    }
    starts[runs] = count;
    for (std::uint32_t run = 0; run < runs; ++run)
      __builtin_prefetch(op.bins + std::max(bins[starts[run]], 0), 1);
    for (std::uint32_t run = 0; run < runs; ++run) {
      const int bin = bins[starts[run]];
      if (bin >= 0) on_run(bin, first + starts[run], starts[run + 1] - starts[run]);
    }
  }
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
