#include "io/batch/batch.hpp"

#include <fmt/format.h>

#include <deque>
#include <future>

#include "io/batch/opened_input.hpp"
#include "io/batch/output_names.hpp"
#include "io/batch/provenance.hpp"
#include "io/cube/fits_cube_sink.hpp"
#include "io/report/preview.hpp"
#include "kernels/error.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

// Enough to keep several cores inflating gzip, which also bounds the temporary space that takes.
constexpr int max_opened_ahead = 8;

std::string_view product_name(PlaneKind kind) {
  if (kind == PlaneKind::residual) return "residual";
  return kind == PlaneKind::psf ? "psf" : "dirty";
}

struct Output {
  std::filesystem::path cube;
  std::filesystem::path preview;  // empty if none is written
};

// One image, from its input's opening until it is reported.
struct Job {
  std::size_t input_index;
  std::size_t field_index = 0;
  InputOutcome outcome;
  std::vector<Output> outputs;
};

class Batch {
 public:
  Batch(Imager& imager, std::span<const BatchInput> inputs, const BatchSettings& settings,
        const BatchObserver& observer)
      : imager_(imager),
        inputs_(inputs),
        settings_(settings),
        observer_(observer),
        names_(settings.folder, inputs),
        workers_(imager.threads()),
        openers_(std::min(imager.threads(), max_opened_ahead)) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { imager_.wait(); }

  RunReport run() {
    const std::size_t ahead = imager_.is_serial() ? 0 : openers_.size();
    std::deque<std::future<OpenedInput>> opening;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      if (imager_.is_serial()) imager_.wait();
      while (opening.size() <= ahead && index + opening.size() < inputs_.size()) {
        opening.push_back(start_opening(inputs_[index + opening.size()]));
      }
      submit_input(index, opening.front());
      opening.pop_front();
    }
    RunReport report{version, imager_.device_name(), imager_.streams(), imager_.buffers(),
                     imager_.timings()};
    for (auto& [place, outcome] : outcomes_) report.inputs.push_back(std::move(outcome));
    for (auto& [place, preview] : previews_) report.previews.push_back(std::move(preview));
    return report;
  }

 private:
  std::future<OpenedInput> start_opening(const BatchInput& input) {
    return openers_.submit([this, &input] {
      if (!input.error.empty()) throw Error(input.error);
      OpenedInput opened;
      imager_.time_on_host(Stage::open, "opener", [&] {
        opened = open_for_imaging(input.path, settings_.fields, workers_);
      });
      return opened;
    });
  }

  void submit_input(std::size_t index, std::future<OpenedInput>& opening) {
    Job job{.input_index = index, .outcome = {.input = inputs_[index].path.string()}};
    guard(job, [&] {
      const OpenedInput opened = opening.get();
      job.outcome.notes = opened.notes;
      if (opened.planes) submit_planes(job, *opened.planes);
      for (; job.field_index < opened.fields.size(); ++job.field_index) {
        const OpenedField& field = opened.fields[job.field_index];
        job.outcome.field = field.label;
        guard(job, [&] { submit_field(job, field, opened.fields.size()); });
      }
    });
    observer_.on_progress(index + 1.0);
  }

  void guard(const Job& job, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      conclude(job, {.error = error.what()});
    }
  }

  void submit_planes(Job job, const PlaneFile& file) {
    ImageSettings image{.pols = settings_.image.pols, .psf = settings_.image.psf};
    if (image != settings_.image || !settings_.fields.empty()) {
      job.outcome.notes.emplace_back(
          "already gridded, so the options for visibilities do not apply");
    }
    // WSClean keeps the PSF in a pair of its own, which is imaged as another input.
    if (image.psf && (file.kind == PlaneKind::psf || has_psf_pair(inputs_[job.input_index].path))) {
      image.psf = false;
    }
    CubeOutput output{.observation = file.observation,
                      .axes = file.axes,
                      .normalised = file.normalised,
                      .dirty_is_psf = file.kind == PlaneKind::psf,
                      .history = plane_provenance(inputs_[job.input_index].path)};
    name_outputs(job, output, product_name(file.kind), image.psf);
    imager_.submit(file.input, image, destination_of(job, std::move(output), 1));
  }

  void submit_field(Job job, const OpenedField& field, std::size_t field_count) {
    CubeOutput output{
        .observation = field.observation,
        .normalised = true,
        .history = visibility_provenance(inputs_[job.input_index].path, settings_.image)};
    name_outputs(job, output, "dirty", settings_.image.psf);
    imager_.submit(field.input, settings_.image,
                   destination_of(job, std::move(output), field_count));
  }

  void name_outputs(Job& job, CubeOutput& output, std::string_view image_name, bool with_psf) {
    const auto add = [&](Product product, std::string_view name) {
      const auto claim = [&](std::string_view suffix) {
        std::filesystem::path path = names_.claim(inputs_[job.input_index].stem, job.outcome.field,
                                                  fmt::format("{}.{}", name, suffix));
        require_free(path, settings_.existing);
        return path;
      };
      job.outputs.push_back({claim("fits"), settings_.writes_previews ? claim("png") : ""});
      output.paths[product] = job.outputs.back().cube;
    };
    output.existing = settings_.existing;
    add(Product::dirty, image_name);
    if (with_psf) add(Product::psf, "psf");
  }

  Destination destination_of(const Job& job, CubeOutput output, std::size_t field_count) {
    return {std::make_shared<FitsCubeSink>(std::move(output)),
            [this, job](JobResult result) { conclude(job, std::move(result)); },
            [this, &job, field_count](double fraction) {
              observer_.on_progress(job.input_index + (job.field_index + fraction) / field_count);
            }};
  }

  void conclude(Job job, JobResult result) {
    InputOutcome& outcome = job.outcome;
    outcome.result = std::move(result);
    if (outcome.result.error.empty()) {
      for (const Output& output : job.outputs) outcome.outputs.push_back(output.cube.string());
      try {
        for (const Output& output : job.outputs) preview(job, output);
      } catch (const std::exception& error) {
        outcome.result.error = fmt::format("imaged, but without its preview: {}", error.what());
      }
    }
    observer_.on_outcome(outcome);
    const std::lock_guard lock(mutex_);
    outcomes_.emplace(std::pair{job.input_index, job.field_index}, std::move(outcome));
  }

  void preview(Job& job, const Output& output) {
    std::unique_lock lock(mutex_);
    const bool is_kept = previews_promised_ < settings_.kept_previews;
    previews_promised_ += is_kept ? 1 : 0;
    lock.unlock();
    if (!is_kept && output.preview.empty()) return;
    std::string png;
    imager_.time_on_host(Stage::preview, "writer", [&] {
      png = render_preview(output.cube);
      if (!output.preview.empty()) write_whole_file(output.preview, png, settings_.existing);
    });
    if (!output.preview.empty()) job.outcome.outputs.push_back(output.preview.string());
    lock.lock();
    if (is_kept) previews_.emplace(job.input_index, Preview{output.cube.filename().string(), png});
  }

  Imager& imager_;
  std::span<const BatchInput> inputs_;
  const BatchSettings& settings_;
  const BatchObserver& observer_;
  OutputNames names_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::size_t>, InputOutcome> outcomes_;  // by input and field
  std::multimap<std::size_t, Preview> previews_;                          // by input
  std::size_t previews_promised_ = 0;
  ThreadPool workers_, openers_;
};

}  // namespace

RunReport image_batch(Imager& imager, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer) {
  make_folder(settings.folder);
  return Batch(imager, inputs, settings, observer).run();
}

}  // namespace uvflow
