#include "io/batch/batch.hpp"

#include <future>

#include "io/batch/ledger.hpp"
#include "io/batch/worker.hpp"
#include "kernels/error.hpp"

namespace uvflow {

std::vector<BatchInput> list_batch(std::span<const std::string> arguments,
                                   const BatchSettings& settings) {
  validate(settings.image);
  if (!settings.options.mask.empty()) {
    if (!settings.image.clean) throw Error("a mask needs the setting `clean`");
    if (settings.image.clean->mask) throw Error("give the mask as a file or as an array, not both");
  }
  std::vector<std::filesystem::path> reports = settings.options.reports.paths;
  reports.push_back(settings.options.reports.trace);
  for (const std::filesystem::path& report : reports) {
    for (const std::string& argument : arguments) {
      if (argument.starts_with('@') && id_of(report) &&
          id_of(report) == id_of(argument.substr(1))) {
        throw Error(report.string() + " is a list of inputs, and inputs are never changed");
      }
    }
  }
  if (settings.options.combine) return {list_inputs_to_combine(arguments)};
  return list_inputs(arguments, settings.image.psf);
}

RunReport image_batch(std::span<Pipeline* const> imagers, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer) {
  observer.on_start(inputs.size());
  Ledger ledger(inputs, settings, observer, imagers.size());
  const auto work = [&](std::size_t worker) {
    work_on_batch(worker, *imagers[worker], inputs, settings, ledger);
  };
  std::vector<std::future<void>> others;
  for (std::size_t worker = 1; worker < imagers.size(); ++worker) {
    others.push_back(std::async(std::launch::async, work, worker));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
  return ledger.close();
}

}  // namespace uvflow
