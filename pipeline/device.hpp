#pragma once

#include <deque>
#include <initializer_list>
#include <set>

#include "pipeline/stage_timers.hpp"

namespace uvflow {

class Device;

// A queue whose stages are timed by events on that same queue.
class Lane {
 public:
  Lane(Device& device, std::string name);

  // Enqueues the operations as one stage. Whatever the lane was told to wait for comes before the
  // stage's start, and so do planning and loading code.
  void run(const Work& work, std::initializer_list<Operation> operations);
  // For housekeeping, such as clearing a counter, that is no stage.
  void enqueue(const Operation& operation);

  void record(Event& event) { queue_->record(event); }
  void wait(Event& event);
  // Later work waits for all that `other` has been given so far.
  void follow(Lane& other);
  void drain() { queue_->drain(); }

 private:
  bool can_start_at_last_stop();

  Device& device_;
  int timeline_lane_;
  std::unique_ptr<Event> progress_;
  Timer last_stop_;  // null if the queue has been given anything since
  Clock::time_point last_stop_recorded_;
  std::unique_ptr<Queue> queue_;
};

// Untyped memory that grows to what jobs ask of it. See Buffer.
class Storage {
 public:
  Storage(Device& device, MemorySpace space);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::byte* reserve(std::size_t bytes);
  void release();
  [[nodiscard]] std::size_t size() const { return bytes_; }

 private:
  friend class Device;
  Device& device_;
  MemorySpace space_;
  Allocation memory_;
  std::size_t bytes_ = 0;
};

// Memory that is kept from job to job, so that the steady state allocates nothing.
template <typename T>
class Buffer {
 public:
  explicit Buffer(Device& device, MemorySpace space = MemorySpace::device)
      : storage_(device, space) {}

  // Growing waits for every lane, and loses the contents.
  std::span<T> reserve(std::size_t count) {
    return {reinterpret_cast<T*>(storage_.reserve(count * sizeof(T))), count};
  }

 private:
  Storage storage_;
};

// A back end with its lanes, its memory and their timing. One thread drives it at a time.
class Device {
 public:
  Device(std::unique_ptr<Backend> backend, Profiler& profiler, int streams, bool serial,
         std::size_t memory_cap_bytes);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() = default;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const DeviceInfo& info() const { return backend_->info(); }
  [[nodiscard]] Profiler& profiler() const { return profiler_; }

  // Copies have lanes of their own, so that neither direction queues behind a kernel. In a serial
  // run there is only one lane.
  Lane& upload() { return lanes_.front(); }
  Lane& download() { return lanes_.back(); }
  Lane& compute(std::size_t index) { return lanes_[lanes_.size() == 1 ? 0 : 1 + index]; }
  [[nodiscard]] std::size_t streams() const { return streams_; }

  [[nodiscard]] double upload_bytes_per_ns() const { return timers_.upload_bytes_per_ns(); }
  // Times a stage of the driving thread.
  [[nodiscard]] HostTimer time(const Work& work) { return {profiler_, timeline_lane_, work}; }
  // Blocks the driving thread, and charges the time to a waiting stage.
  void wait_for(Event& event, Stage stage);
  void drain();
  // Jobs read their input after the upload lane, and end on the download lane. So these two put the
  // jobs between them in order on a caller's CUDA stream.
  void start_after(void* stream);
  void hand_back(void* stream);
  // Waits for every stage enqueued so far, and hands their times to the profiler.
  void collect_all_times() { timers_.read_all(); }

  [[nodiscard]] std::size_t memory_limit_bytes() const { return memory_limit_bytes_; }
  // Of the buffers in device memory. The FFT library's own scratch is not among them.
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }
  // Whether `bytes` more would pass the limit, with what earlier jobs left allocated.
  [[nodiscard]] bool is_short_of(std::size_t bytes) const;
  // Empties every buffer. Nothing may be in use.
  void release_memory();

 private:
  friend class Lane;
  friend class Storage;

  [[nodiscard]] std::size_t held_bytes() const;

  std::unique_ptr<Backend> backend_;
  Profiler& profiler_;
  int timeline_lane_;
  std::size_t streams_;
  std::size_t memory_limit_bytes_;
  std::size_t peak_bytes_ = 0;
  std::unique_ptr<Event> handover_ = backend_->make_event(EventUse::long_wait);
  std::set<Storage*> storages_;
  StageTimers timers_{*backend_, profiler_};
  std::deque<Lane> lanes_;
};

}  // namespace uvflow
