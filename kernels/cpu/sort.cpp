#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/sample_columns.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

template <bool has_w>
void find_bins(const GridLayout& shared, const SampleRun& run, int* __restrict bins) {
  const GridLayout layout = shared.knowing(has_w);
  for (int i = 0, count = run.count; i < count; ++i) {
    bins[i] = layout.bin_of(run.weight[i] > 0 ? run.frame[i] : -1, layout.place(run.at(i)));
  }
}

// Neighbouring channels mostly share a bin, so the sort moves streaks of samples.
class Streaks {
 public:
  Streaks(const SortSamples& op, const SampleRun& run) : op_(op), first_(run.first) {
    op.layout.has_w ? find_bins<true>(op.layout, run, bins_.data())
                    : find_bins<false>(op.layout, run, bins_.data());
    // Finding the starts without branching spares a misprediction for each streak.
    starts_[0] = 0;
    for (int i = 1; i < run.count; ++i) {
      starts_[count_] = i;
      count_ += static_cast<int>(bins_[i] != bins_[i - 1]);
    }
    starts_[count_] = run.count;
    for (int i = 0; i < count_; ++i) __builtin_prefetch(op.bins + std::max(bin(i), 0), 1);
  }

  void count() const {
    for (int i = 0; i < count_; ++i) claim(i);
  }

  // An atomic addition waits for the stores before it, so all places are claimed first.
  void place() const {
    Column<std::uint32_t*> places;
    for (int i = 0; i < count_; ++i) {
      places[i] = op_.order + claim(i);
      __builtin_prefetch(places[i], 1);
    }
    for (int i = 0; i < count_; ++i) std::iota(places[i], places[i] + size(i), first_ + starts_[i]);
  }

 private:
  [[nodiscard]] int bin(int i) const { return bins_[starts_[i]]; }
  [[nodiscard]] int size(int i) const { return bin(i) < 0 ? 0 : starts_[i + 1] - starts_[i]; }

  std::uint32_t claim(int i) const {
    if (bin(i) < 0) return 0;
    return std::atomic_ref(op_.bins[bin(i)]).fetch_add(size(i), std::memory_order_relaxed);
  }

  const SortSamples& op_;
  std::uint32_t first_;
  int count_ = 1;
  Column<int> bins_;
  Column<int, column_length + 1> starts_;
};

template <typename Use>
void for_all_streaks(const SortSamples& op, ThreadPool& pool, const Use& use) {
  for_each_range(pool, op.samples.size(), 1, [&](std::size_t first, std::size_t end) {
    for_each_run(op.samples, 0, op.samples.pol_count, first, end,
                 [&](const SampleRun& run) { use(Streaks(op, run)); });
  });
}

}  // namespace

void run(const SortSamples& op, ThreadPool& pool) {
  const std::span bins(op.bins, op.bin_count() + 1);
  std::fill(bins.begin(), bins.end(), 0);
  for_all_streaks(op, pool, [](const Streaks& streaks) { streaks.count(); });
  std::uint32_t total = 0;
  for (std::uint32_t& bin : bins) total += std::exchange(bin, total);
  for_all_streaks(op, pool, [](const Streaks& streaks) { streaks.place(); });
}

}  // namespace uvflow::cpu
