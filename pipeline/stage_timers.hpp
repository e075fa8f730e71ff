// The events that time device stages. They are read long after they fired, so nothing waits.
#pragma once

#include <deque>

#include "pipeline/profiler.hpp"

namespace uvflow {

// One stage's stop may be the next one's start. It is used again once nothing refers to it.
using Timer = std::shared_ptr<Event>;

struct TimedStage {
  Work work;
  int lane;
  Timer start, stop;
};

// Only the driving thread uses it, and it outlives its timers.
class StageTimers {
 public:
  StageTimers(Backend& backend, Profiler& profiler) : backend_(backend), profiler_(profiler) {}

  // Large uploads are always timed, to learn how fast the link is.
  [[nodiscard]] bool wants(const Work& work) const;
  Timer take();
  void add(TimedStage stage) { unread_.push_back(std::move(stage)); }
  // Waits for every stage added so far, and hands their times to the profiler.
  void read_all();

  // The best of the uploads that have been read so far, or zero.
  [[nodiscard]] double upload_bytes_per_ns() const { return upload_bytes_per_ns_; }

 private:
  // The last of each lane among the oldest `count` stages, which ends after its others.
  [[nodiscard]] std::vector<Event*> last_stops(std::size_t count) const;
  void read_oldest(std::size_t count);

  Backend& backend_;
  Profiler& profiler_;
  double upload_bytes_per_ns_ = 0;
  std::vector<std::unique_ptr<Event>> spare_;
  std::deque<TimedStage> unread_;
};

}  // namespace uvflow
