#include "kernels/cuda/check.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/gpu_list.hpp"

namespace uvflow::cuda {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that the next launch is not blamed for it
  if (status == cudaErrorMemoryAllocation) throw Error(fmt::format("out of memory {}", action));
  throw DeviceError(fmt::format("CUDA failed {}: {}", action, cudaGetErrorString(status)));
}

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) throw Error(fmt::format("out of GPU memory {}", action));
  if (status == CUFFT_INVALID_SIZE) throw Error(fmt::format("cuFFT refused the size {}", action));
  throw DeviceError(fmt::format("cuFFT failed {} (status {})", action, static_cast<int>(status)));
}

DeviceScope::DeviceScope(int device) : device_(device) {
  check(cudaGetDevice(&previous_), "finding the current device");
  if (previous_ != device_) check(cudaSetDevice(device_), "selecting the device");
}

DeviceScope::~DeviceScope() {
  if (previous_ != device_ && restores_current_gpu) cudaSetDevice(previous_);
}

}  // namespace uvflow::cuda
