#include <algorithm>
#include <future>

#include "kernels/gpu_list.hpp"
#include "kernels/thread_pool.hpp"
#include "pipeline/device_sharing.hpp"
#include "uvflow/uvflow.hpp"

namespace uvflow {

std::vector<Imager> open_imagers(const DeviceList& devices, const PipelineSettings& settings) {
  const std::vector<DeviceChoice> choices = choices_of(devices);
  const auto count = static_cast<int>(choices.size());
  std::vector<std::future<Imager>> opening;
  for (const DeviceChoice& choice : choices) {
    PipelineSettings own = settings;
    own.device = choice;
    if (own.threads == 0) own.threads = std::max(available_cores() / count, 1);
    const std::size_t sharers = std::ranges::count(choices, choice.index, &DeviceChoice::index);
    // A GPU takes a good part of a second to start, so several start side by side.
    opening.push_back(std::async(count > 1 ? std::launch::async : std::launch::deferred,
                                 [=] { return Imager(with_share_of_memory(own, sharers)); }));
  }
  std::vector<Imager> imagers;
  imagers.reserve(count);
  for (std::future<Imager>& imager : opening) imagers.push_back(imager.get());
  return imagers;
}

void stop_restoring_current_gpu() { restores_current_gpu = false; }

}  // namespace uvflow
