#include "pipeline/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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
  const TraceRange range(name_of(work.stage).data());
  if (!device_.timers_.wants(work)) {
    for (const Operation& operation : operations) enqueue(operation);
    return;
  }
  const Timer stop = device_.timers_.take();
  const bool shares = can_start_at_last_stop();
  Timer start = std::exchange(last_stop_, nullptr);
  if (!shares) start = device_.timers_.take();
  if (!shares) queue_->record(*start);
  for (const Operation& operation : operations) queue_->enqueue(operation);
  queue_->record(*stop);
  device_.timers_.add({work, timeline_lane_, std::move(start), stop});
  last_stop_ = stop;
  last_stop_recorded_ = Clock::now();
}

// Each event holds a GPU's stream up, so neighbouring stages share the one between them, unless the
// stream may have idled there. A very short pause spares asking, which costs as much as an event.
bool Lane::can_start_at_last_stop() {
  constexpr std::chrono::microseconds short_pause(5);
  return last_stop_ && (Clock::now() - last_stop_recorded_ < short_pause || !last_stop_->reached());
}

void Lane::enqueue(const Operation& operation) {
  last_stop_.reset();
  queue_->enqueue(operation);
}

void Lane::wait(Event& event) {
  last_stop_.reset();
  queue_->wait(event);
}

void Lane::follow(Lane& other) {
  if (&other == this) return;
  if (other.last_stop_) return wait(*other.last_stop_);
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

}  // namespace uvflow
