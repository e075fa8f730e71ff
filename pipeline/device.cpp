#include "pipeline/device.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow {

Lane::Lane(Device& device, std::string name)
    : device_(device),
      timeline_lane_(device.profiler().add_lane(std::move(name))),
      progress_(device.backend().make_event(EventUse::long_wait)),
      queue_(device.backend().make_queue()) {}

void Lane::run(const Work& work, std::initializer_list<Operation> operations) {
  for (const Operation& operation : operations) {
    const Clock::time_point start = Clock::now();
    if (queue_->prepare(operation)) {
      device_.profiler().record({Stage::plan}, device_.timeline_lane_,
                                {start, Clock::now() - start});
    }
  }
  Device::PendingSpan span{work, timeline_lane_, device_.take_timer(), device_.take_timer()};
  const TraceRange range(name_of(work.stage).data());
  queue_->record(*span.start);
  for (const Operation& operation : operations) queue_->enqueue(operation);
  queue_->record(*span.stop);
  device_.pending_.push_back(std::move(span));
}

void Lane::follow(Lane& other) {
  if (&other == this) return;
  other.record(*other.progress_);
  wait(*other.progress_);
}

Storage::Storage(Device& device, MemorySpace space) : device_(device), space_(space) {
  device_.storages_.insert(this);
}

Storage::~Storage() { device_.storages_.erase(this); }

std::byte* Storage::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return memory_.get();
  if (memory_) {
    const HostTimer timer = device_.time({Stage::wait_device});
    device_.drain();
  }
  const HostTimer timer = device_.time({Stage::plan});
  // Small buffers grow in big steps, or a batch of slowly growing inputs would stall for each.
  constexpr std::size_t small_bytes = std::size_t{16} << 20;
  if (bytes < small_bytes) bytes = std::max(bytes, std::min(2 * bytes_, small_bytes));
  release();
  memory_ = device_.backend().allocate(space_, bytes);
  bytes_ = bytes;
  device_.peak_bytes_ = std::max(device_.peak_bytes_, device_.held_bytes());
  return memory_.get();
}

void Storage::release() {
  memory_.reset();
  bytes_ = 0;
}

Device::Device(std::unique_ptr<Backend> backend, Profiler& profiler, int streams, bool serial,
               std::size_t memory_cap_bytes)
    : backend_(std::move(backend)),
      profiler_(profiler),
      timeline_lane_(profiler.add_lane("scheduler")),
      streams_(streams),
      memory_limit_bytes_(memory_cap_bytes > 0 ? std::min(memory_cap_bytes, info().memory_bytes)
                                               : info().memory_bytes) {
  if (!serial) lanes_.emplace_back(*this, "upload");
  for (int i = 1; i <= streams; ++i) lanes_.emplace_back(*this, fmt::format("stream {}", i));
  if (!serial) lanes_.emplace_back(*this, "download");
}

void Device::wait_for(Event& event, Stage stage) {
  if (event.reached()) return;
  const HostTimer timer = time({stage});
  event.wait();
}

void Device::drain() {
  // Every lane must come to rest, even if one has failed.
  std::exception_ptr failure;
  for (Lane& lane : lanes_) {
    try {
      lane.drain();
    } catch (...) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Device::start_after(void* stream) {
  backend_->record_on(stream, *handover_);
  upload().wait(*handover_);
}

void Device::hand_back(void* stream) {
  download().record(*handover_);
  backend_->make_wait(stream, *handover_);
}

void Device::collect_all_times() { collect_times(0); }

bool Device::is_short_of(std::size_t bytes) const {
  return held_bytes() + bytes > memory_limit_bytes_;
}

std::size_t Device::held_bytes() const {
  std::size_t bytes = 0;
  for (const Storage* storage : storages_) {
    if (storage->space_ == MemorySpace::device) bytes += storage->bytes_;
  }
  return bytes;
}

void Device::release_memory() {
  for (Storage* storage : storages_) storage->release();
}

// Timers are read long after they fired, so that timing makes nothing wait.
std::unique_ptr<Event> Device::take_timer() {
  constexpr std::size_t collect_from = 128;
  constexpr std::size_t max_pending = 4096;
  if (spare_timers_.empty() && pending_.size() >= collect_from) collect_times(max_pending);
  if (spare_timers_.empty()) return backend_->make_event(EventUse::timing);
  std::unique_ptr<Event> timer = std::move(spare_timers_.back());
  spare_timers_.pop_back();
  return timer;
}

void Device::collect_times(std::size_t wait_until_only) {
  // A few at a time, so that the lanes never run dry meanwhile.
  constexpr std::size_t enough_spares = 4;
  while (!pending_.empty()) {
    PendingSpan& span = pending_.front();
    if (pending_.size() > wait_until_only) {
      span.stop->wait();
    } else if (spare_timers_.size() >= enough_spares || !span.stop->reached()) {
      return;
    }
    profiler_.record(span.work, span.lane, backend_->period_between(*span.start, *span.stop));
    spare_timers_.push_back(std::move(span.start));
    spare_timers_.push_back(std::move(span.stop));
    pending_.pop_front();
  }
}

}  // namespace uvflow
