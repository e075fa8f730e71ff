#include "pipeline/device_list.hpp"

#include <numeric>

#include "kernels/backend.hpp"
#include "kernels/gpu_list.hpp"

namespace uvflow {

std::vector<DeviceChoice> choices_of(const DeviceList& devices) {
  std::vector<int> indices = devices.indices;
  if (devices.is_all) {
    indices.resize(gpu_addresses().size());
    std::iota(indices.begin(), indices.end(), 0);
  }
  // Where there is no GPU, opening the first one says why.
  if (indices.empty()) indices = {0};
  std::vector<DeviceChoice> choices;
  choices.reserve(indices.size());
  for (const int index : indices) choices.push_back({devices.kind, index});
  return choices;
}

PipelineSettings with_share_of_memory(PipelineSettings settings, std::size_t sharers) {
  if (sharers > 1 && settings.memory_bytes == 0) {
    const bool is_gpu = settings.device.kind == DeviceChoice::Kind::cuda;
    const auto backend = is_gpu ? open_cuda_backend(settings.device.index) : open_cpu_backend(1);
    settings.memory_bytes = backend->info().memory_bytes / sharers;
  }
  return settings;
}

}  // namespace uvflow
