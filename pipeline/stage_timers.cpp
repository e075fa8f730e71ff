#include "pipeline/stage_timers.hpp"

#include <algorithm>

namespace uvflow {
namespace {

// Asking whether an event has fired costs far more than reading it, so stages are read in groups.
constexpr std::size_t group = 16;
constexpr std::size_t max_unread = 4096;

bool fills_link(const Work& work) {
  return work.stage == Stage::upload && work.bytes >= std::size_t{4} << 20;
}

}  // namespace

bool StageTimers::wants(const Work& work) const {
  return profiler_.times_device() || fills_link(work);
}

Timer StageTimers::take() {
  if (spare_.empty() && unread_.size() >= 2 * group) {
    const std::vector<Event*> stops = last_stops(group);
    if (unread_.size() > max_unread) std::ranges::for_each(stops, &Event::wait);
    if (std::ranges::all_of(stops, &Event::reached)) read_oldest(group);
  }
  if (spare_.empty()) spare_.push_back(backend_.make_event(EventUse::timing));
  Event* event = spare_.back().release();
  spare_.pop_back();
  return {event, [this](Event* unused) { spare_.emplace_back(unused); }};
}

void StageTimers::read_all() {
  std::ranges::for_each(last_stops(unread_.size()), &Event::wait);
  read_oldest(unread_.size());
}

std::vector<Event*> StageTimers::last_stops(std::size_t count) const {
  std::vector<int> lanes;
  std::vector<Event*> stops;
  while (count-- > 0) {
    if (std::ranges::count(lanes, unread_[count].lane) > 0) continue;
    lanes.push_back(unread_[count].lane);
    stops.push_back(unread_[count].stop.get());
  }
  return stops;
}

void StageTimers::read_oldest(std::size_t count) {
  for (; count > 0; --count, unread_.pop_front()) {
    const TimedStage& stage = unread_.front();
    const Period period = backend_.period_between(*stage.start, *stage.stop);
    profiler_.record(stage.work, stage.lane, period);
    if (fills_link(stage.work)) {
      upload_bytes_per_ns_ =
          std::max(upload_bytes_per_ns_, stage.work.bytes / (1e6 * to_ms(period.length)));
    }
  }
}

}  // namespace uvflow
