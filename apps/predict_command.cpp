#include "apps/image_run.hpp"
#include "pipeline/version.hpp"

namespace uvflow {

int run(const PredictCommand& command) {
  ImageCommand common = with_report_settings(command.common);
  ImageRun run(common, {{command.prediction.observation, "", "", {command.prediction.model}}});
  Pipeline imager = std::move(open_imagers(common.devices, common.pipeline).front());
  const BatchObserver observer =
      run.start(describe_device(imager), [&] { return imager.bytes_read(); });
  InputOutcome outcome = predict_file(imager, command.prediction, common.batch, observer);
  return run.finish({version,
                     imager.device_name(),
                     imager.streams(),
                     imager.buffers(),
                     imager.timings(),
                     {std::move(outcome)}});
}

}  // namespace uvflow
