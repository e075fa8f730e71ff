#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace uvflow {

// The PCI address of each GPU that this process can see, by CUDA's index. Empty if CUDA is unusable
// or was left out of the build.
std::vector<std::string> gpu_addresses();

// A library call restores its thread's current GPU, which starts CUDA on GPU 0 if the thread had
// not chosen one. A program that uses CUDA only through uvflow clears this first, to be spared
// that.
inline std::atomic<bool> restores_current_gpu = true;

}  // namespace uvflow
