#pragma once

#include <string>
#include <vector>

namespace uvflow {

// The PCI address of each GPU that this process can see, by CUDA's index. Empty if CUDA is unusable
// or was left out of the build.
std::vector<std::string> gpu_addresses();

}  // namespace uvflow
