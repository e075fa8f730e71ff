#include "pipeline/staging_ring.hpp"

namespace uvflow {

StagingRing::StagingRing(Device& device)
    : profiler_(device.profiler()), memory_(device, MemorySpace::pinned) {
  for (Place& place : places_) place.uploaded = device.backend().make_event(EventUse::long_wait);
}

void StagingRing::arrange(std::size_t least_bytes) {
  // Places move only when the memory grows, which waits for every upload.
  std::byte* first = memory_.reserve(place_count * least_bytes);
  const std::span memory(first, memory_.size());
  const std::size_t each = memory.size() / place_count;
  for (std::size_t i = 0; i < place_count; ++i)
    places_.at(i).bytes = memory.subspan(i * each, each);
  // A round that failed has not put everything back.
  if (idle_.size() == place_count) return;
  idle_.clear();
  for (Place& place : places_) put_back(place);
}

StagingRing::Place& StagingRing::take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return !idle_.empty(); });
  Place& place = *idle_.front();
  idle_.pop_front();
  lock.unlock();
  if (place.uploaded->reached()) return place;
  if (!timeline_lane_) timeline_lane_ = profiler_.add_lane("staging");
  const HostTimer timer(profiler_, *timeline_lane_, {Stage::wait_input});
  place.uploaded->wait();
  return place;
}

void StagingRing::put_back(Place& place) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(&place);
  returned_.notify_one();
}

}  // namespace uvflow
