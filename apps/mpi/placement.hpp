#pragma once

#include "apps/mpi/world.hpp"
#include "pipeline/device_sharing.hpp"

namespace uvflow::mpi {

struct Placement {
  PipelineSettings settings;
  std::size_t sharers = 1;  // ranks on its device
};

// This rank's device and threads. A node's ranks take its GPUs in turn, or those that are listed,
// and divide the cores that they have in common. Every rank calls it.
Placement place_rank(const World& world, DeviceList devices, PipelineSettings settings);

}  // namespace uvflow::mpi
