#include "apps/image_run.hpp"

namespace uvflow {

int run(const ImageCommand& command) {
  const ImageCommand settings = with_report_settings(command);
  ImageRun run(settings);
  // Never destroyed: the process is about to end, and the system frees it all sooner.
  static auto& imagers =
      *new std::vector<Pipeline>(open_imagers(settings.devices, settings.pipeline));
  std::string devices;
  for (const Pipeline& imager : imagers) {
    devices += (devices.empty() ? "" : " and ") + describe_device(imager);
  }
  const BatchObserver observer = run.start(devices, [&] {
    std::uint64_t bytes = 0;
    for (const Pipeline& imager : imagers) bytes += imager.bytes_read();
    return bytes;
  });
  return run.finish(image_batch(imagers, run.inputs(), settings.batch, observer));
}

}  // namespace uvflow
