#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

void measure_rows(const SearchArea area, int first, int end, ResidualStatistics& statistics) {
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < area.x.size; ++x) {
      if (!area.is_sky(x, y)) continue;
      const std::size_t pixel = static_cast<std::size_t>(y) * area.x.size + x;
      const std::uint32_t bits = magnitude_bits(area.residual[pixel]);
      ++statistics.sky[bits >> ResidualStatistics::dropped_bits];
      if (!area.allows(pixel)) continue;
      ++statistics.allowed[bits >> ResidualStatistics::dropped_bits];
      statistics.peak_bits = std::max(statistics.peak_bits, bits);
    }
  }
}

void find_components(const FindComponents op) {
  const std::size_t count = std::min(op.round->candidate_count, op.capacity);
  std::vector<Candidate> candidates(op.candidates, op.candidates + count);
  // In the order of the pixels, each pass runs through the PSF one way.
  const auto by_place = [](const Candidate& a, const Candidate& b) { return a.place < b.place; };
  std::sort(candidates.begin(), candidates.end(), by_place);
  std::vector<float> fluxes(count);

  // Subtracts a component, and returns the peak that is left.
  const auto subtract = [&](const Candidate& source, float flux) {
    std::uint64_t best = 0;
    for (Candidate& candidate : candidates) {
      candidate.value -= flux * op.response(candidate, source);
      best = std::max(best, candidate.rank());
    }
    return Candidate::with_rank(best);
  };
  Candidate peak = subtract({}, 0);
  const float first_peak = std::abs(peak.value);
  MinorRound& round = *op.round;
  for (; op.goes_on(round.iterations, peak.value, first_peak); ++round.iterations) {
    const float flux = op.gain * peak.value;
    fluxes[std::lower_bound(candidates.begin(), candidates.end(), peak, by_place) -
           candidates.begin()] += flux;
    round.flux += flux;
    peak = subtract(peak, flux);
  }
  round.peak = std::abs(peak.value);
  for (std::size_t i = 0; i < count; ++i) op.keep(candidates[i], fluxes[i]);
}

}  // namespace

void run(const MeasureResidual& op, ThreadPool& pool) {
  std::mutex mutex;
  for_each_range(pool, op.area.y.size, op.area.x.size / 8 + 1,
                 [&](std::size_t first, std::size_t end) {
                   ResidualStatistics part{};
                   measure_rows(op.area, first, end, part);
                   const std::lock_guard lock(mutex);
                   for (int bin = 0; bin < ResidualStatistics::bins; ++bin) {
                     op.statistics->sky[bin] += part.sky[bin];
                     op.statistics->allowed[bin] += part.allowed[bin];
                   }
                   op.statistics->peak_bits = std::max(op.statistics->peak_bits, part.peak_bits);
                 });
}

void run(const SelectCandidates& op, ThreadPool& pool) {
  for_each_range(pool, op.area.y.size, op.area.x.size, [&](std::size_t first, std::size_t end) {
    for (std::size_t y = first; y < end; ++y) {
      for (int x = 0; x < op.area.x.size; ++x) {
        Candidate candidate{};
        if (!op.selects(x, y, candidate)) continue;
        const std::uint32_t place = std::atomic_ref(op.round->candidate_count)++;
        if (place < op.capacity) op.candidates[place] = candidate;
      }
    }
  });
}

void run(const FindComponents& op, ThreadPool& /*pool*/) {
  vectorised([&](auto /*lanes*/) { find_components(op); });
}

void run(const Pad& op, ThreadPool& pool) {
  for_each_range(pool, op.padded.height, op.padded.width, [op](std::size_t first, std::size_t end) {
    for (std::size_t y = first; y < end; ++y) {
      float* row = op.padded.row(y);
      for (int x = 0; x < 2 * op.padded.pitch; ++x) row[x] = op.value_at(x, y);
    }
  });
}

void run(const MultiplySpectra& op, ThreadPool& pool) {
  for_each_range(pool, op.count, 1, [op](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) op.apply(i);
  });
}

}  // namespace uvflow::cpu
