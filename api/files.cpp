#include "api/session.hpp"
#include "io/batch/prediction.hpp"
#include "io/report/formats.hpp"

namespace uvflow {
namespace {

void require_whole(const BatchObserver& observer) {
  if (!observer.on_start || !observer.on_outcome || !observer.on_progress ||
      !observer.should_stop) {
    throw Error("an observer's function is empty: leave those that are not wanted as they are");
  }
}

}  // namespace

RunReport image_files(std::span<Imager> imagers, const std::vector<std::string>& inputs,
                      const std::filesystem::path& folder, const ImageSettings& settings,
                      const FileOptions& options, const BatchObserver& observer) {
  if (imagers.empty()) throw Error("there is no imager to run on");
  require_whole(observer);
  const BatchSettings batch{folder, settings, options};
  const std::vector<BatchInput> listed = list_batch(inputs, batch);
  std::vector<std::unique_lock<std::mutex>> turns;
  std::vector<Pipeline*> pipelines;
  for (Imager& imager : imagers) {
    turns.push_back(imager.session()->take_turn());
    pipelines.push_back(&imager.session()->pipeline());
  }
  return image_batch(pipelines, listed, batch, observer);
}

RunReport Imager::predict_file(const std::filesystem::path& model,
                               const std::filesystem::path& observation,
                               const std::filesystem::path& folder,
                               const PredictionSettings& settings, const PredictionOptions& options,
                               const BatchObserver& observer) {
  BatchSettings batch{folder,
                      image_settings_of(settings),
                      {.overwrite = options.overwrite, .reports = options.reports}};
  if (!options.field.empty()) batch.options.fields = {options.field};
  validate(batch.image);
  require_whole(observer);
  return session()->with_pipeline([&](Pipeline& pipeline) {
    return uvflow::predict_file(pipeline, {model, observation, options.subtract}, batch, observer);
  });
}

std::vector<InputOutcome> image_file(const std::filesystem::path& input,
                                     const std::filesystem::path& folder,
                                     const ImageSettings& settings, FileOptions options,
                                     const BatchObserver& observer) {
  // A name that starts with @ would be taken for a list.
  const std::filesystem::path path = input.string().starts_with('@') ? "." / input : input;
  options.returns_outcomes = true;
  RunReport report = Imager().image_files({path.string()}, folder, settings, options, observer);
  require_success(report);
  return std::move(report.inputs);
}

void require_success(const RunReport& report) {
  for (const WorkerSummary& worker : report.workers) {
    if (!worker.failure.empty()) throw DeviceError(worker.failure);
  }
  for (const InputOutcome& outcome : report.inputs) {
    if (!outcome.result.error.empty()) throw Error(outcome.input + ": " + outcome.result.error);
  }
  if (report.count(Status::failed) + report.count(Status::stopped) > 0) {
    throw Error(describe_counts(report));
  }
  if (!report.unsaved.empty()) throw Error(report.unsaved.front());
}

std::string to_json(const RunReport& report) { return render(json_format, report); }

}  // namespace uvflow
