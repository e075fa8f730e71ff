// From --device to imagers, which share the machine's cores and memory.
#pragma once

#include "pipeline/pipeline.hpp"

namespace uvflow {

struct DeviceList {
  DeviceChoice::Kind kind = DeviceChoice::Kind::automatic;
  std::vector<int> indices;  // one for each pipeline, and may repeat; empty if none was named
  bool is_all = false;
};

// One for each pipeline, and at least one.
std::vector<DeviceChoice> choices_of(const DeviceList& devices);

// Unless the settings cap its memory, it gets an equal part of the device's with the other sharers.
Pipeline open_imager(PipelineSettings settings, std::size_t sharers);

// Throws DeviceError if any is unusable.
std::vector<Pipeline> open_imagers(const DeviceList& devices, const PipelineSettings& settings);

}  // namespace uvflow
