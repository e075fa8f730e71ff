#include "pipeline/device_sharing.hpp"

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
  // Imagers that are to share a device must know which it is.
  DeviceChoice::Kind kind = devices.kind;
  if (kind == DeviceChoice::Kind::automatic && indices.size() > 1) {
    kind = gpu_addresses().empty() ? DeviceChoice::Kind::cpu : DeviceChoice::Kind::cuda;
  }
  std::vector<DeviceChoice> choices;
  choices.reserve(indices.size());
  for (const int index : indices) choices.push_back({kind, index});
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
