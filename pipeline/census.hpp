// What the host makes of the censuses that weighing takes.
#pragma once

#include "pipeline/weigher.hpp"

namespace uvflow {

// Accounts start with every sample "not selected", and samples leave that as they are met.
Extent add_censuses(const Readback& readback, std::span<SampleAccount> accounts);
std::uint64_t most_used_in(const Readback& readback);

std::optional<Interval> interval_of(const TimeBounds& bounds);

// The census of a job that is planned from its settings, and so need not wait for one.
class LateCensus {
 public:
  LateCensus(const ImageSettings& settings, const ImageGeometry& image,
             std::vector<SampleAccount> accounts);

  [[nodiscard]] const Extent& promised() const { return promised_; }
  void add(const Readback& readback);
  // Throws Error if there were no samples, or they broke the promise.
  void report(JobResult& result) const;

 private:
  Extent promised_{};
  std::vector<SampleAccount> accounts_;
  bool checks_w_;
  float max_w_ = 0;
};

}  // namespace uvflow
