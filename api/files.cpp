#include "api/session.hpp"
#include "io/batch/prediction.hpp"
#include "io/report/json_report.hpp"

namespace uvflow {
namespace {

Existing existing_for(bool overwrite) { return overwrite ? Existing::overwrite : Existing::keep; }

void check_masks(const ImageSettings& settings, const FileOptions& options) {
  if (options.mask.empty()) return;
  if (!settings.clean) throw Error("a mask needs the setting `clean`");
  if (settings.clean->mask) throw Error("give the mask as a file or as an array, not both");
}

void throw_if_failed(const InputOutcome& outcome) {
  if (!outcome.result.error.empty()) throw Error(outcome.input + ": " + outcome.result.error);
}

}  // namespace

RunReport Imager::image_files(const std::vector<std::string>& inputs,
                              const std::filesystem::path& folder, const ImageSettings& settings,
                              const FileOptions& options) {
  validate(settings);
  check_masks(settings, options);
  const BatchSettings batch{.folder = folder,
                            .image = settings,
                            .fields = options.fields,
                            .existing = existing_for(options.overwrite),
                            .writes_previews = options.previews,
                            .resumes = options.resume,
                            .data_column = options.data_column,
                            .mask = options.mask,
                            .combines = options.combine};
  const std::vector<BatchInput> listed = list_batch(inputs, batch);
  return session()->with_pipeline([&](Pipeline& pipeline) {
    RunReport report = image_batch(pipeline, listed, batch);
    session()->require_device();
    return report;
  });
}

InputOutcome Imager::predict_file(const std::filesystem::path& model,
                                  const std::filesystem::path& observation,
                                  const std::filesystem::path& folder,
                                  const PredictionSettings& settings,
                                  const PredictionOptions& options) {
  BatchSettings batch{.folder = folder,
                      .image = image_settings_of(settings),
                      .existing = existing_for(options.overwrite)};
  if (!options.field.empty()) batch.fields = {options.field};
  validate(batch.image);
  return session()->with_pipeline([&](Pipeline& pipeline) {
    InputOutcome outcome =
        uvflow::predict_file(pipeline, {model, observation, options.subtract}, batch);
    session()->require_device();
    throw_if_failed(outcome);
    return outcome;
  });
}

std::vector<InputOutcome> image_file(const std::filesystem::path& input,
                                     const std::filesystem::path& folder,
                                     const ImageSettings& settings, const FileOptions& options) {
  // A name that starts with @ would be taken for a list.
  const std::filesystem::path path = input.string().starts_with('@') ? "." / input : input;
  RunReport report = Imager().image_files({path.string()}, folder, settings, options);
  require_success(report);
  return std::move(report.inputs);
}

void require_success(const RunReport& report) {
  for (const InputOutcome& outcome : report.inputs) throw_if_failed(outcome);
}

std::string to_json(const RunReport& report) { return json_report(report); }

}  // namespace uvflow
