#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace uvflow {

// The PCI address of each GPU that this process can see, by CUDA's index. Empty if CUDA is unusable
// or was left out of the build.
std::vector<std::string> gpu_addresses();

// Whether a call leaves its thread's current GPU as it found it.
inline std::atomic<bool> restores_current_gpu = true;

}  // namespace uvflow
