// What the host and the kernels tell each other, apart from inputs and images.
#pragma once

#include <algorithm>

#include "pipeline/device.hpp"

namespace uvflow {

// A small array that the host writes and kernels read.
template <typename T>
class Table {
 public:
  explicit Table(Device& device) : host_(device, MemorySpace::pinned), device_(device) {}

  // The last upload must have finished.
  const T* upload(std::span<const T> values, Lane& lane) {
    if (values.empty()) return nullptr;
    const std::span staged = host_.reserve(values.size());
    T* place = device_.reserve(values.size()).data();
    std::copy(values.begin(), values.end(), staged.begin());
    lane.enqueue(copy_of<T>(staged, place));
    return place;
  }

 private:
  Buffer<T> host_, device_;
};

// A value that kernels write and the host then waits to read.
template <typename T>
class Readout {
 public:
  explicit Readout(Device& device)
      : device_(device),
        own_(device),
        host_(device, MemorySpace::pinned),
        arrived_(device.backend().make_event(EventUse::short_wait)) {}

  T* cleared(Lane& lane) {
    lane.enqueue(clearing(own_.reserve(1)));
    return own_.reserve(1).data();
  }

  const T& read(Lane& lane) {
    T* host = host_.reserve(1).data();
    lane.enqueue(copy_of<T>(own_.reserve(1), host));
    lane.record(*arrived_);
    device_.wait_for(*arrived_, Stage::wait_device);
    return *host;
  }

 private:
  Device& device_;
  Buffer<T> own_, host_;
  std::unique_ptr<Event> arrived_;
};

}  // namespace uvflow
