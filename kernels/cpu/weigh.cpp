#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/sample_columns.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

void add_atomically(double& total, double value) {
  std::atomic_ref(total).fetch_add(value, std::memory_order_relaxed);
}

// Sums consecutive additions to one element, and hands on only the sum.
template <typename Add>
class StreakSum {
 public:
  explicit StreakSum(Add add) : add_(add) {}
  StreakSum(const StreakSum&) = delete;
  StreakSum& operator=(const StreakSum&) = delete;
  ~StreakSum() { flush(); }

  void add(std::size_t index, float value) {
    if (index != index_) flush();
    index_ = index;
    sum_ += value;
  }

 private:
  void flush() {
    if (sum_ != 0) add_(index_, sum_);
    sum_ = 0;
  }

  Add add_;
  std::size_t index_ = 0;
  double sum_ = 0;
};

void add_to(Census& census, const Census& part) {
  census.extent = widest(census.extent, part.extent);
  for (int fate = 0; fate < fate_count; ++fate) census.counts[fate] += part.counts[fate];
}

// As integers, which vectorise beside floats. Samples of other frames have no fate here.
using Fates = Column<int>;
constexpr int used = static_cast<int>(Fate::used);
constexpr int unselected = fate_count;

void find_fates(const UvLimits limits, const SampleRun& run, Fates& fates) {
  for_each_lane(run.count, [&](int i) {
    const auto fate = static_cast<int>(limits.fate_of(run.at(i), run.weight[i]));
    fates[i] = run.frame[i] < 0 ? unselected : fate;
  });
}

Extent extent_of(const SampleRun& run, const Fates& fates, WPlane plane) {
  // No member is negative, so their bits order as they do, and maxima of integers vectorise.
  using Bits = std::array<int, sizeof(Extent) / sizeof(int)>;
  Bits widest_bits{};
  for (int i = 0; i < run.count; ++i) {
    Tally tally(plane);
    tally.add(run.at(i), Fate::used);
    auto bits = from_bits<Bits>(tally.extent());
    const int mask = fates[i] == used ? ~0 : 0;
    UVFLOW_UNROLL
    for (std::size_t k = 0; k < bits.size(); ++k)
      widest_bits[k] = greater(widest_bits[k], bits[k] & mask);
  }
  return from_bits<Extent>(widest_bits);
}

Census census_of(const SampleRun& run, const Fates& fates, WPlane plane) {
  Census census{extent_of(run, fates, plane)};
  for (int fate = 0; fate < fate_count; ++fate) {
    int found = 0;  // std::count's is twice as wide
    for (int i = 0; i < run.count; ++i) found += static_cast<int>(fates[i] == fate);
    census.counts[fate] = found;
  }
  return census;
}

// Cell 0 stands in for samples that are not used. The cells are fetched, as they lie far apart.
void find_cells(const DensityGrid density, const SampleRun& run, const Fates& fates,
                Column<std::size_t>& cells) {
  for_each_lane(run.count,
                [&](int i) { cells[i] = fates[i] == used ? density.index_of(run.at(i)) : 0; });
  for (int i = 0; i < run.count; ++i) __builtin_prefetch(density.cells + cells[i]);
}

void add_density(const AddDensity& op, std::uint32_t first, std::uint32_t end) {
  StreakSum sums(
      [&](std::size_t cell, double sum) { add_atomically(op.density.cells[cell], sum); });
  for_each_run(op.samples, op.pol, op.pol + 1, first, end, [&](const SampleRun& run) {
    Fates fates;
    Column<std::size_t> cells;
    find_fates(op.limits, run, fates);
    find_cells(op.density, run, fates, cells);
    for (int i = 0; i < run.count; ++i) {
      if (fates[i] == used) sums.add(cells[i], run.weight[i]);
    }
  });
}

// The operation is taken by value, so that stores cannot alias its members.
void give_weights(const Weigh op, const SampleRun& run, const Fates& fates, double* totals) {
  if (op.density.cells != nullptr) {
    Column<std::size_t> cells;
    find_cells(op.density, run, fates, cells);
  }
  StreakSum sums([&](std::size_t frame, double sum) { totals[frame] += sum; });
  for (int i = 0; i < run.count; ++i) {
    if (fates[i] == unselected) continue;
    float weight = fates[i] == used ? run.weight[i] : weight_marking(static_cast<Fate>(fates[i]));
    if (op.reweighs() && fates[i] == used) weight = imaging_weight(op, run.at(i), weight);
    if (weight != run.weight[i]) op.samples.weights[op.pol][run.element[i]] = weight;
    sums.add(run.frame[i], greater(weight, 0.0F));
  }
}

}  // namespace

void run(const AddDensity& op, ThreadPool& pool) {
  for_each_range(pool, op.samples.size(), 1,
                 [&](std::size_t first, std::size_t end) { add_density(op, first, end); });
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
    Census part{};
    std::vector<double> totals(op.totals != nullptr ? op.samples.frame_count : 0);
    for_each_run(op.samples, op.pol, op.pol + 1, first, end, [&](const SampleRun& run) {
      Fates fates;
      find_fates(op.limits, run, fates);
      add_to(part, census_of(run, fates, *op.plane));
      if (op.totals != nullptr) give_weights(op, run, fates, totals.data());
    });
    const std::lock_guard lock(mutex);
    add_to(*op.census, part);
    for (std::size_t frame = 0; frame < totals.size(); ++frame) op.totals[frame] += totals[frame];
  });
}

}  // namespace uvflow::cpu
