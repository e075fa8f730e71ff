#include "kernels/gpu_list.hpp"

#ifdef UVFLOW_HAS_CUDA
#include <cuda_runtime_api.h>

#include <array>
#endif

namespace uvflow {

std::vector<std::string> gpu_addresses() {
  std::vector<std::string> addresses;
#ifdef UVFLOW_HAS_CUDA
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) count = 0;
  for (int index = 0; index < count; ++index) {
    std::array<char, 32> address{};
    const bool is_known =
        cudaDeviceGetPCIBusId(address.data(), address.size(), index) == cudaSuccess;
    addresses.push_back(is_known ? std::string(address.data()) : std::to_string(index));
  }
  cudaGetLastError();  // so that the next call is not blamed for it
#endif
  return addresses;
}

}  // namespace uvflow
