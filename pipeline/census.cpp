#include "pipeline/census.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "pipeline/survey.hpp"

namespace uvflow {

Extent add_censuses(const Readback& readback, std::span<SampleAccount> accounts) {
  Extent extent{};
  for (std::size_t pol = 0; pol < accounts.size(); ++pol) {
    const Census& census = readback.censuses[pol];
    extent = widest(extent, census.extent);
    for (int fate = 0; fate < fate_count; ++fate) {
      accounts[pol].counts[fate] += census.counts[fate];
      accounts[pol].counts[static_cast<std::size_t>(Fate::not_selected)] -= census.counts[fate];
    }
  }
  return extent;
}

std::uint64_t most_used_in(const Readback& readback) {
  std::uint64_t most = 0;
  for (const Census& census : readback.censuses) {
    most = std::max<std::uint64_t>(most, census.counts[static_cast<std::size_t>(Fate::used)]);
  }
  return most;
}

std::optional<Interval> interval_of(const TimeBounds& bounds) {
  if (bounds.last == 0) return std::nullopt;
  const auto first = from_bits<double>(~bounds.inverted_first);
  const auto last = from_bits<double>(bounds.last);
  return Interval{(first + last) / 2, last - first};
}

LateCensus::LateCensus(const ImageSettings& settings, const ImageGeometry& image,
                       std::vector<SampleAccount> accounts)
    : accounts_(std::move(accounts)), checks_w_(settings.corrects_w) {
  // Longer baselines are left out, so they need no promise.
  const auto uv = static_cast<float>(std::min(0.5 / image.pixel_rad, settings.uv_wavelengths.max));
  promised_.u = promised_.v = uv;
  promised_.w = static_cast<float>(settings.max_w_wavelengths.value_or(0));
  promised_.inverse_w = INFINITY;
}

void LateCensus::add(const Readback& readback) {
  max_w_ = std::max(max_w_, add_censuses(readback, accounts_).w);
}

void LateCensus::report(JobResult& result) const {
  constexpr float rounding = 5e-7F;  // less than the planner allows for
  result.samples = accounts_;
  require_samples(accounts_);
  if (checks_w_ && max_w_ > promised_.w * (1 + rounding)) {
    throw Error(fmt::format("|w| reaches {} wavelengths, past the stated bound of {}", max_w_,
                            promised_.w));
  }
}

}  // namespace uvflow
