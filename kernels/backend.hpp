// The seam between the scheduler and the processor that it runs on.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "kernels/memory_space.hpp"
#include "kernels/operation.hpp"

namespace uvflow {

using Clock = std::chrono::steady_clock;

struct Period {
  Clock::time_point start;
  Clock::duration length;
};

// A point in a queue's work. One that was never recorded counts as reached.
class Event {
 public:
  virtual ~Event() = default;
  [[nodiscard]] virtual bool reached() = 0;
  virtual void wait() = 0;  // on the host
};

enum class EventUse : std::uint8_t {
  timing,
  long_wait,   // the host sleeps
  short_wait,  // the host may spin, to carry on sooner
};

// Runs operations in order. No call but `drain` waits for them, and one thread makes the calls.
// Its destructor drains it.
class Queue {
 public:
  virtual ~Queue() = default;

  // Does what must not be charged to the operation: planning, allocating scratch, loading code.
  // Returns whether there was anything to do.
  virtual bool prepare(const Operation& operation) = 0;
  virtual void enqueue(const Operation& operation) = 0;

  virtual void record(Event& event) = 0;
  virtual void wait(Event& event) = 0;  // for its latest record at the time of this call
  virtual void drain() = 0;
};

// What the planner weighs, in nanoseconds.
struct GriddingCosts {
  double sample;           // sorting and placing one
  double tap;              // adding one sample to one layer, per cell of its footprint
  double patch;            // the same, for the part that does not depend on the support
  double real_cell;        // clearing, folding and transforming one cell of a flat grid
  double awkward_size;     // what real_cell is multiplied by unless the size is a power of two
  double stacked_element;  // one element of either pass of a layer's transform
  double unnoticed;        // a time too short to matter to a whole job
};

struct DeviceInfo {
  std::string name;
  bool shares_host_memory = false;
  std::size_t memory_bytes = 0;    // that jobs may use
  int half_plane_alignment = 1;    // of a row, in complex numbers
  bool transposes_layers = false;  // whether StackLayers needs its `transposed` scratch
  int longest_column = INT32_MAX;  // past which planes are split into quarters to transform
  int clean_candidates = 0;        // how many pixels a minor cycle looks at
  GriddingCosts costs{};

  [[nodiscard]] int half_plane_pitch(int width) const {
    return round_up(width / 2 + 1, half_plane_alignment);
  }
  // A half plane and, on a GPU, a work area that can be as large again.
  [[nodiscard]] std::size_t real_transform_cells(int width, int height) const {
    return std::size_t{shares_host_memory ? 1U : 2U} * half_plane_pitch(width) * height;
  }
};

using Allocation = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// Any thread may use it, and it outlives everything that it makes. Failures throw Error, or
// DeviceError if they are lasting.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;
  virtual std::unique_ptr<Event> make_event(EventUse use) = 0;
  // Uninitialised, and aligned for any vector type.
  virtual Allocation allocate(MemorySpace space, std::size_t bytes) = 0;
  // Between two timing events that have been reached, on the host's clock.
  virtual Period period_between(Event& start, Event& stop) = 0;

  // Where a caller's bytes lie. Throws Error if they are another device's.
  virtual MemorySpace space_of(std::span<const std::byte> /*bytes*/) {
    return MemorySpace::pageable;
  }
  // Queue::record and Queue::wait for a caller's own CUDA stream, which only a GPU has.
  virtual void record_on(void* /*stream*/, Event& /*event*/) {}
  virtual void make_wait(void* /*stream*/, Event& /*event*/) {}
};

// Each throws DeviceError, saying why, if it is unusable here or was left out of the build.
std::unique_ptr<Backend> open_cpu_backend(int threads);
std::unique_ptr<Backend> open_cuda_backend(int device);

}  // namespace uvflow
