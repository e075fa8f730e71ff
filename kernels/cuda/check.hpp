#pragma once

#include <cuda_runtime_api.h>
#include <cufft.h>

namespace uvflow::cuda {

// Running out of memory throws Error, as the next job may fit. Anything else throws DeviceError.
void check(cudaError_t status, const char* action);
void check(cufftResult status, const char* action);

// Makes a device current, and restores the thread's own choice afterwards.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int device_;
  int previous_ = 0;
};

}  // namespace uvflow::cuda
