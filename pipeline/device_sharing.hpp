// Several imagers at once, which share the machine's cores and memory.
#pragma once

#include "pipeline/settings.hpp"

namespace uvflow {

// One for each imager, and at least one.
std::vector<DeviceChoice> choices_of(const DeviceList& devices);

// Unless the settings cap its memory, an imager gets an equal part with the device's other sharers.
PipelineSettings with_share_of_memory(PipelineSettings settings, std::size_t sharers);

}  // namespace uvflow
