#include <algorithm>
#include <atomic>
#include <mutex>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

constexpr std::size_t row_cost = 16;  // in samples, for sharing rows out among threads

void add_atomically(double& total, double value) {
  std::atomic_ref(total).fetch_add(value, std::memory_order_relaxed);
}

// Sums consecutive additions to one element, so that only the sum needs to be atomic.
class RunSum {
 public:
  explicit RunSum(double* totals) : totals_(totals) {}
  RunSum(const RunSum&) = delete;
  RunSum& operator=(const RunSum&) = delete;
  ~RunSum() { flush(); }

  void add(std::size_t index, float value) {
    if (index != index_) flush();
    index_ = index;
    sum_ += value;
  }

 private:
  void flush() {
    if (sum_ != 0) add_atomically(totals_[index_], sum_);
    sum_ = 0;
  }

  double* totals_;
  std::size_t index_ = 0;
  double sum_ = 0;
};

void add_to(Census& census, const Extent& extent, const auto& count_of) {
  census.extent = widest(census.extent, extent);
  for (int fate = 0; fate < fate_count; ++fate) census.counts[fate] += count_of(fate);
}

Census weigh_samples(const Weigh op, std::uint32_t first, std::uint32_t end) {
  Census census{};
  RunSum totals(op.totals);
  const float* weights = op.samples.weights[op.pol];
  for (std::uint32_t start = first; start < end; start += Tally::capacity) {
    Tally tally(*op.plane);
    for (std::uint32_t i = start; i < std::min(start + Tally::capacity, end); ++i) {
      const Sample sample = op.samples.at(i);
      if (sample.frame < 0) continue;
      totals.add(sample.frame, weigh_sample(op, sample, weights[sample.element], tally));
    }
    add_to(census, tally.extent(), [&](int fate) { return tally.count(fate); });
  }
  return census;
}

template <bool plain>
void decode_samples(const DecodeSamples op, std::uint32_t first_row, std::uint32_t end_row) {
  for (std::uint32_t row = first_row; row < end_row; ++row) {
    for (std::uint32_t column = 0; column < op.out.channel_count.value(); ++column) {
      decode_sample<plain>(op, row, column);
    }
  }
}

}  // namespace

void run(const DecodeRows& op, ThreadPool& pool) {
  std::mutex mutex;
  for_each_range(pool, op.raw.count, row_cost, [&](std::size_t first, std::size_t end) {
    TimeBounds bounds{};
    for (std::size_t row = first; row < end; ++row) bounds = widest(bounds, decode_row(op, row));
    const std::lock_guard lock(mutex);
    *op.time_bounds = widest(*op.time_bounds, bounds);
  });
}

void run(const DecodeSamples& op, ThreadPool& pool) {
  const bool plain = op.is_plain();
  for_each_range(pool, op.raw.count, 4 * op.out.channel_count.value(),
                 [&](std::size_t first, std::size_t end) {
                   plain ? decode_samples<true>(op, first, end)
                         : decode_samples<false>(op, first, end);
                 });
}

void run(const ApplyFlags& op, ThreadPool& pool) {
  for_each_range(pool, op.raw.count, row_cost, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) flag_row(op, row);
  });
}

void run(const AddDensity& op, ThreadPool& pool) {
  for_each_range(pool, op.samples.size(), 1, [&](std::size_t first, std::size_t end) {
    RunSum cells(op.density.cells);
    for (std::size_t i = first; i < end; ++i) {
      const Sample sample = op.samples.at(i);
      const float weight = op.samples.weights[op.pol][sample.element];
      if (sample.frame >= 0 && op.limits.fate_of(sample, weight) == Fate::used) {
        cells.add(op.density.index_of(sample), weight);
      }
    }
  });
}

void run(const SumDensity& op, ThreadPool& pool) {
  const std::size_t rows = static_cast<std::size_t>(op.frame_count) * op.density.rows;
  for_each_range(pool, rows, op.density.columns, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) {
      DensityMoments sums{};
      for (const double cell :
           std::span(op.density.cells + row * op.density.columns, op.density.columns)) {
        sums = sums + DensityMoments{cell, cell * cell};
      }
      DensityMoments& moments = op.moments[row / op.density.rows];
      add_atomically(moments.sum, sums.sum);
      add_atomically(moments.sum_of_squares, sums.sum_of_squares);
    }
  });
}

void run(const Weigh& op, ThreadPool& pool) {
  std::mutex mutex;
  for_each_range(pool, op.samples.size(), 1, [&](std::size_t first, std::size_t end) {
    const Census part = weigh_samples(op, first, end);
    const std::lock_guard lock(mutex);
    add_to(*op.census, part.extent, [&](int fate) { return part.counts[fate]; });
  });
}

}  // namespace uvflow::cpu
