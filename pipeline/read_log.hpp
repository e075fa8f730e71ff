#pragma once

#include <atomic>

#include "pipeline/profiler.hpp"

namespace uvflow {

// Reads run side by side. Each is charged from the end of the last, so that the stage's total is
// the time spent reading, and its rate that of all threads together. Any thread may use it.
class ReadLog {
 public:
  explicit ReadLog(Profiler& profiler) : profiler_(profiler), lane_(profiler.add_lane("readers")) {}

  // For a read that has just ended.
  void add(Pol pol, std::size_t bytes, Clock::time_point started) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point start = std::max(started, last_end_);
    last_end_ = Clock::now();
    profiler_.record({Stage::read, pol, bytes}, lane_, {start, last_end_ - start});
    bytes_ += bytes;
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  Profiler& profiler_;
  int lane_;
  std::mutex mutex_;
  Clock::time_point last_end_;
  std::atomic<std::uint64_t> bytes_ = 0;
};

}  // namespace uvflow
