// What every job runs on. A job is straight-line code on the submitting thread: it takes an input
// slot, enqueues kernels, takes an output slot and moves on. It blocks only when it finds no free
// slot, which is what bounds memory, or when a later pass needs the result of an earlier one.
#pragma once

#include "pipeline/intake.hpp"
#include "pipeline/outlet.hpp"
#include "pipeline/settings.hpp"

namespace uvflow {

// How many of each thing a job keeps in flight.
struct Depth {
  std::size_t inputs = 1;
  std::size_t streams = 1;
  std::size_t outputs = 1;
};

// The device memory that a job needs for each of them, and once.
struct Appetite {
  std::size_t input_bytes = 0;
  std::size_t stream_bytes = 0;
  std::size_t output_bytes = 0;
  std::size_t fixed_bytes = 0;

  [[nodiscard]] std::size_t total(const Depth& depth) const {
    return depth.inputs * input_bytes + depth.streams * stream_bytes +
           depth.outputs * output_bytes + fixed_bytes;
  }
};

// One of a kind for each slot or stream, made when it is first asked for.
template <typename T>
class OnDemand {
 public:
  explicit OnDemand(Device& device) : device_(device) {}

  T& operator[](std::size_t index) {
    while (items_.size() <= index) items_.emplace_back(device_);
    return items_[index];
  }

 private:
  Device& device_;
  std::deque<T> items_;
};

class Scheduler {
 public:
  // `started` is when the back end began to open.
  Scheduler(std::unique_ptr<Backend> backend, const PipelineSettings& settings,
            Clock::time_point started);

  Profiler& profiler() { return profiler_; }
  Device& device() { return device_; }
  Intake& intake() { return intake_; }
  Outlet& outlet() { return outlet_; }
  [[nodiscard]] std::size_t buffers() const { return buffers_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] bool is_serial() const { return serial_; }
  [[nodiscard]] bool streams_chosen() const { return streams_chosen_; }

  // The deepest pipeline that fits in memory. Throws, saying what is needed, if none does.
  [[nodiscard]] Depth depth_for(const Appetite& appetite) const;
  // Frees what earlier jobs left, if it could stand in the way of `bytes` more. Returns whether.
  bool make_room(std::size_t bytes);

  // In a serial run, waits until everything enqueued so far has been written.
  void keep_serial();
  void wait_until_idle();

 private:
  bool serial_;
  bool streams_chosen_;
  bool buffers_chosen_;
  std::size_t buffers_;
  int threads_;
  Profiler profiler_;
  Device device_;
  Intake intake_;
  Outlet outlet_;
};

// One job's view of the way out.
class Delivery {
 public:
  Delivery(Scheduler& scheduler, std::shared_ptr<ImageSink> sink, Completion completion);

  void begin(const CubeShape& shape, bool has_weights);
  PendingImages acquire(const ImageBatch& batch, std::size_t depth);
  // Completes `shift` with the place and byte order of the images, runs it, and sends them off.
  void shift_and_send(Shift shift, const PendingImages& images, Lane& lane, Pol pol);
  void send(const PendingImages& images, Lane& lane) {
    scheduler_.outlet().deliver(job_, images, lane);
  }
  void amend_when_done(Amendment amend) { amend_ = std::move(amend); }
  void close(JobResult result);

 private:
  Scheduler& scheduler_;
  ByteOrder order_;
  std::shared_ptr<Outlet::Job> job_;
  Amendment amend_;
};

// Runs the aggregate, which reads `read_bytes`, and the transform. Returns a shift of the result
// that still lacks the size of the image; or, given `centred`, leaves it there needing none.
Shift transform_half_planes(Aggregate aggregate, const DeviceInfo& device, Lane& lane, Pol pol,
                            std::size_t read_bytes, const PendingImages* centred = nullptr);

}  // namespace uvflow
