#include "io/batch/prediction.hpp"

#include <fmt/format.h>

#include "io/batch/job.hpp"
#include "io/batch/opened_input.hpp"
#include "io/batch/output_names.hpp"
#include "io/batch/reporter.hpp"
#include "io/batch/worker.hpp"
#include "io/fits/file_names.hpp"
#include "io/model/model.hpp"
#include "io/ms/measurement_set.hpp"
#include "io/predicted/predicted_uvfits.hpp"
#include "kernels/error.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

class UvfitsSink final : public ImageSink {
 public:
  UvfitsSink(FitsReader& fits, const PredictedSettings& settings) : file_(fits, settings) {}

  void begin(const CubeShape& /*shape*/) override {}
  void write(const ImageBatch& batch) override {
    file_.write(batch.first_frame, batch.frame_count,
                {reinterpret_cast<const Complex*>(batch.pixels.data()), batch.pixels.size() / 2});
  }
  void finish() override { file_.publish(); }

 private:
  PredictedUvfits file_;
};

ModelFile read_square_model(const std::filesystem::path& path) {
  try {
    ModelFile model = read_model(path);
    // Across the whole model, the difference must not add up to a visible shift.
    if (std::abs(model.pixel_x_rad / model.pixel_y_rad - 1) * model.width > 1e-5)
      throw Error("its pixels are not square");
    return model;
  } catch (const Error& error) {
    throw Error(fmt::format("the model {}: {}", path.string(), error.what()));
  }
}

SkyModel sky_of(const ModelFile& file) {
  const std::size_t plane_bytes = sizeof(float) * file.width * file.height;
  SkyModel sky{file.width,
               file.height,
               file.pixel_y_rad,
               file.pols,
               {},
               {.record_bytes = plane_bytes,
                .memory = reinterpret_cast<const std::byte*>(file.pixels_jy.data()),
                .memory_stride_bytes = plane_bytes}};
  for (const Interval& channel : file.channels_hz) {
    sky.frequencies_hz.push_back(channel.centre);
    sky.widths_hz.push_back(channel.width);
  }
  return sky;
}

const OpenedField& field_of(const ModelFile& model, const OpenedInput& opened) {
  if (opened.planes) throw Error("it holds gridded planes, not visibilities");
  if (opened.fields.size() == 1) require_model_of(opened.fields.front().observation, model);
  std::vector<const OpenedField*> matches;
  for (const OpenedField& field : opened.fields) {
    if (error_of([&] { require_model_of(field.observation, model); }).empty())
      matches.push_back(&field);
  }
  if (matches.empty()) throw Error("none of its fields is at the model's centre");
  if (matches.size() > 1)
    throw Error("several of its fields are at the model's centre: choose one");
  return *matches.front();
}

InputOutcome predict(Pipeline& imager, const Prediction& prediction, const BatchSettings& settings,
                     const BatchObserver& observer, OutputNames& names) {
  InputOutcome outcome{.input = prediction.observation.string()};
  const Checkpoint checkpoint = [&] {
    if (observer.should_stop()) throw Error(std::string(stopped_error));
  };
  const std::string error = error_of([&] {
    if (is_measurement_set(prediction.observation))
      throw Error("prediction takes UVFITS, as a MeasurementSet is never written");
    const ModelFile model = read_square_model(prediction.model);
    ThreadPool pool(imager.threads());
    const OpenedInput opened =
        open_for_imaging(prediction.observation, {settings.options.fields}, pool, checkpoint);
    const OpenedField& field = field_of(model, opened);
    outcome.field = field.label;
    outcome.notes = model.notes;

    const std::string name = prediction.observation.filename().string();
    const std::filesystem::path path =
        names.claim(without_fits_suffix(name), "",
                    prediction.subtracts ? "subtracted.uvfits" : "predicted.uvfits", {});
    FitsReader fits(open_input(prediction.observation, checkpoint));
    const PredictedSettings output{
        prediction.observation,
        path,
        settings.existing(),
        prediction.subtracts ? PredictMode::subtract : PredictMode::replace,
        field.label.empty() ? std::nullopt : std::optional(field.input.fields.front().id),
        {fmt::format("uvflow {} with the model {}", version,
                     prediction.model.filename().string())}};
    imager.predict(field.input, sky_of(model), settings.image,
                   {std::make_shared<UvfitsSink>(fits, output),
                    [&](JobResult result) { outcome.result = std::move(result); },
                    [&](double fraction) {
                      checkpoint();
                      observer.on_progress(fraction);
                    }});
    imager.wait();
    if (outcome.result.error.empty()) outcome.outputs = {path.string()};
  });
  if (!error.empty()) outcome.result.error = error;
  return outcome;
}

}  // namespace

RunReport predict_file(Pipeline& imager, const Prediction& prediction,
                       const BatchSettings& settings, const BatchObserver& observer) {
  observer.on_start(1);
  const BatchInput input{.path = prediction.observation, .companions = {prediction.model}};
  Reporter reporter(settings.options, std::span(&input, 1), settings.folder);
  OutputNames names(settings.folder, std::span(&input, 1));
  imager.restart_timings(spans_for(settings.options.reports));
  InputOutcome outcome = predict(imager, prediction, settings, observer, names);
  observer.on_outcome(outcome);
  reporter.add(std::move(outcome));
  return reporter.finish(report_of(imager, 1));
}

}  // namespace uvflow
