#include "io/batch/batch.hpp"

#include <future>

#include "io/batch/ledger.hpp"
#include "io/batch/worker.hpp"

namespace uvflow {

std::vector<BatchInput> list_batch(std::span<const std::string> arguments,
                                   const BatchSettings& settings) {
  if (settings.combines) return {list_inputs_to_combine(arguments)};
  return list_inputs(arguments, settings.image.psf);
}

RunReport image_batch(std::span<Pipeline> imagers, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer) {
  Ledger ledger(inputs, settings, observer, imagers.size());
  const auto work = [&](std::size_t worker) {
    work_on_batch(worker, imagers[worker], inputs, settings, ledger);
  };
  std::vector<std::future<void>> others;
  for (std::size_t worker = 1; worker < imagers.size(); ++worker) {
    others.push_back(std::async(std::launch::async, work, worker));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
  return ledger.close();
}

RunReport image_batch(Pipeline& imager, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer) {
  return image_batch(std::span(&imager, 1), inputs, settings, observer);
}

}  // namespace uvflow
