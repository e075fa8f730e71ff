#include "apps/devices.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "kernels/backend.hpp"
#include "kernels/gpu_list.hpp"
#include "kernels/thread_pool.hpp"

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

Pipeline open_imager(PipelineSettings settings, std::size_t sharers) {
  restores_current_gpu = false;
  if (sharers > 1 && settings.memory_bytes == 0) {
    const bool is_gpu = settings.device.kind == DeviceChoice::Kind::cuda;
    const auto backend = is_gpu ? open_cuda_backend(settings.device.index) : open_cpu_backend(1);
    settings.memory_bytes = backend->info().memory_bytes / sharers;
  }
  return Pipeline(settings);
}

std::vector<Pipeline> open_imagers(const DeviceList& devices, const PipelineSettings& settings) {
  const std::vector<DeviceChoice> choices = choices_of(devices);
  const auto count = static_cast<int>(choices.size());
  std::vector<std::future<Pipeline>> opening;
  for (const DeviceChoice& choice : choices) {
    PipelineSettings own = settings;
    own.device = choice;
    if (own.threads == 0) own.threads = std::max(available_cores() / count, 1);
    const auto is_same = [&](const DeviceChoice& other) { return other.index == choice.index; };
    // A GPU takes a good part of a second to start, so several start side by side.
    opening.push_back(std::async(count > 1 ? std::launch::async : std::launch::deferred,
                                 open_imager, own,
                                 std::count_if(choices.begin(), choices.end(), is_same)));
  }
  std::vector<Pipeline> imagers;
  imagers.reserve(count);
  for (std::future<Pipeline>& imager : opening) imagers.push_back(imager.get());
  return imagers;
}

}  // namespace uvflow
