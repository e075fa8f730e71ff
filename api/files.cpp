#include "io/batch/batch.hpp"

#include "api/session.hpp"
#include "io/report/json_report.hpp"

namespace uvflow {

RunReport Imager::image_files(const std::vector<std::string>& inputs,
                                  const std::filesystem::path& folder,
                                  const ImageSettings& settings, const FileOptions& options) {
  validate(settings);
  const std::vector<BatchInput> listed = list_inputs(inputs, settings.psf);
  const BatchSettings batch{.folder = folder,
                            .image = settings,
                            .fields = options.fields,
                            .existing = options.overwrite ? Existing::overwrite : Existing::keep,
                            .writes_previews = options.previews};
  return session()->with_pipeline([&](Pipeline& pipeline) {
    RunReport report = image_batch(pipeline, listed, batch);
    session()->require_device();
    return report;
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
  for (const InputOutcome& outcome : report.inputs) {
    if (!outcome.result.error.empty()) throw Error(outcome.input + ": " + outcome.result.error);
  }
}

std::string to_json(const RunReport& report) { return json_report(report); }

}  // namespace uvflow
