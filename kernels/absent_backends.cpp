#include "kernels/backend.hpp"
#include "kernels/error.hpp"
#include "kernels/trace_range.hpp"

namespace uvflow {

#ifndef UVFLOW_HAS_CPU
std::unique_ptr<Backend> open_cpu_backend(int /*threads*/) {
  throw DeviceError("this build has no CPU back end (it was configured with UVFLOW_CPU=OFF)");
}
#endif

#ifndef UVFLOW_HAS_CUDA
std::unique_ptr<Backend> open_cuda_backend(int /*device*/) {
  throw DeviceError("this build has no CUDA back end");
}

TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace uvflow
