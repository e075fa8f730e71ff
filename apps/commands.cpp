#include <fmt/format.h>

#include "apps/console.hpp"

namespace uvflow {
namespace {

// Runs `work` on the devices that the command names, and tells the user how it goes.
int run_on_devices(const ImageCommand& command,
                   const std::function<RunReport(std::span<Imager>, const BatchObserver&)>& work) {
  validate(command.image);
  // Never destroyed: the process is about to end, and the system frees it all sooner.
  static auto& imagers = *new std::vector<Imager>(open_imagers(command.devices, command.pipeline));
  std::string devices;
  for (const Imager& imager : imagers) {
    if (!devices.empty()) devices += " and ";
    devices += describe_device(imager.device_name(), imager.gpu_refusal());
  }
  const auto bytes_read = [] {
    std::uint64_t bytes = 0;
    for (const Imager& imager : imagers) bytes += imager.bytes_read();
    return bytes;
  };
  Console console(command.quiet);
  return console.finish(work(imagers, console.observer(devices, bytes_read)));
}

}  // namespace

int run(const ImageCommand& command) {
  return run_on_devices(command, [&](std::span<Imager> imagers, const BatchObserver& observer) {
    return image_files(imagers, command.inputs, command.folder, command.image, command.options,
                       observer);
  });
}

int run(const PredictCommand& command) {
  const ImageCommand& common = command.common;
  const PredictionOptions options{command.field, common.options.overwrite, command.subtract,
                                  common.options.reports};
  return run_on_devices(common, [&](std::span<Imager> imagers, const BatchObserver& observer) {
    return imagers.front().predict_file(command.model, command.observation, common.folder,
                                        {common.image.epsilon, common.image.corrects_w}, options,
                                        observer);
  });
}

int run(const InfoCommand& command) {
  int status = exit_success;
  describe_files(command.inputs, command.options, [&](const Description& description) {
    if (!description.kind.empty()) {
      fmt::print("{}: {}\n", printable(description.input), description.kind);
    }
    for (const auto& [label, text] : description.facts) {
      fmt::print("  {:<15}{}\n", label, printable(text));
    }
    if (description.error.empty()) return;
    std::fflush(stdout);
    complain(description.input, description.error);
    status = exit_some_failed;
  });
  if (std::fflush(stdout) != 0) throw Error("cannot write to the standard output");
  return status;
}

int run(const SimulateCommand& command) {
  simulate_file(command.path, command.simulation);
  return exit_success;
}

}  // namespace uvflow
