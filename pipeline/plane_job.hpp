#pragma once

#include "pipeline/cleaner.hpp"
#include "pipeline/plane_input.hpp"
#include "pipeline/scheduler.hpp"

namespace uvflow {

// Device memory that plane jobs hand on to each other.
struct PlaneWorkspace {
  // What goes with an input slot.
  struct Arrivals {
    explicit Arrivals(Device& device);
    Buffer<double> weight_totals;  // [correlation][frame]
    std::array<std::unique_ptr<Event>, max_polarisations> ready;
  };

  PlaneWorkspace(Device& device, CleanBuffers& shared)
      : arrivals(device), half_planes(device), cleaning(shared) {}

  OnDemand<Arrivals> arrivals;
  OnDemand<Buffer<Complex>> half_planes;  // one a stream
  CleanBuffers& cleaning;
};

// Enqueues the whole job. `on_progress` is given the fraction done.
void image_planes(const PlaneInput& input, const ImageSettings& settings, Scheduler& scheduler,
                  PlaneWorkspace& workspace, Delivery& delivery, JobResult& result,
                  const std::function<void(double)>& on_progress);

}  // namespace uvflow
