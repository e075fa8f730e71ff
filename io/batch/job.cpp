#include "io/batch/job.hpp"

#include <fmt/format.h>

#include "io/batch/file_id.hpp"
#include "io/batch/opened_input.hpp"
#include "io/batch/provenance.hpp"
#include "io/batch/resume.hpp"
#include "io/batch/slices.hpp"
#include "io/report/preview.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// Each product, with the word for it in file names.
using ProductNames = std::map<Product, std::string_view>;

ProductNames product_names(const ImageSettings& settings, PlaneKind kind = PlaneKind::dirty) {
  ProductNames names{{Product::dirty, "dirty"}};
  if (kind == PlaneKind::residual) names[Product::dirty] = "residual";
  if (kind == PlaneKind::psf) names[Product::dirty] = "psf";
  if (settings.psf) names[Product::psf] = "psf";
  if (!settings.clean) return names;
  if (kind != PlaneKind::dirty) throw Error("CLEAN needs weights, and a WSClean pair has none");
  names.insert(
      {{Product::restored, "image"}, {Product::model, "model"}, {Product::residual, "residual"}});
  return names;
}

class JobOpener {
 public:
  JobOpener(const Task& task, const JobContext& context)
      : task_(task),
        context_(context),
        settings_(context.settings),
        options_(context.settings.options),
        input_(context.inputs[task.input]) {}

  std::vector<OpenedJob> run() {
    Job job{.id = {task_.input, 0}, .outcome = {.input = input_.path.string()}};
    job.outcome.result.error = error_of([&] { open(job); });
    if (!job.outcome.result.error.empty()) jobs_.push_back({job});
    return std::move(jobs_);
  }

 private:
  void open(Job job) {
    context_.checkpoint();
    if (!input_.error.empty()) throw Error(input_.error);
    job.input_stamp = stamp_of(input_);
    const InputChoices choices{options_.fields, options_.data_column};
    if (!options_.mask.empty()) mask_stamp_ = stamp_of_mask();
    OpenedInput opened =
        options_.combine
            ? open_combined(input_.paths(), choices, context_.pool, context_.checkpoint)
            : open_for_imaging(input_.path, choices, context_.pool, context_.checkpoint);
    job.outcome.notes = opened.notes;
    if (opened.planes) add_planes(job, *opened.planes);
    for (OpenedField& field : opened.fields) {
      add_field(job, field);
      ++job.id.second;
    }
  }

  [[nodiscard]] std::string stamp_of_mask() const {
    if (!id_of(options_.mask))
      throw Error(fmt::format("there is no mask {}", options_.mask.string()));
    return stamp_of({options_.mask});
  }

  void add_planes(Job job, PlaneFile& file) {
    job.settings = {
        .pols = settings_.image.pols, .psf = settings_.image.psf, .clean = settings_.image.clean};
    if (job.settings != settings_.image || !options_.fields.empty()) {
      job.outcome.notes.emplace_back(
          "already gridded, so the options for visibilities do not apply");
    }
    // WSClean keeps the PSF in a pair of its own, which is imaged as another input.
    if (job.settings.psf && (file.kind == PlaneKind::psf || has_psf_pair(input_.path))) {
      job.settings.psf = false;
    }
    job.cube = {.observation = file.observation,
                .axes = file.axes,
                .normalised = file.normalised,
                .dirty_is_psf = file.kind == PlaneKind::psf,
                .history = plane_provenance(input_.path)};
    const ProductNames names = product_names(job.settings, file.kind);
    add({std::move(job), std::move(file.input)}, names);
  }

  void add_field(Job job, OpenedField& field) {
    job.outcome.field = field.label;
    job.settings = settings_.image;
    job.cube = {.observation = field.observation,
                .normalised = true,
                .history = visibility_provenance(input_.path, job.settings)};
    add({std::move(job), std::move(field.input)}, product_names(settings_.image));
  }

  void add(OpenedJob opened, const ProductNames& names) {
    Job& job = opened.job;
    job.cube.fingerprint = fingerprint_of(
        job.input_stamp,
        fmt::format("{}\n{}\n{}", job.outcome.field, options_.data_column, mask_stamp_),
        job.settings);
    if (job.settings.clean)
      job.cube.history.push_back(clean_provenance(*job.settings.clean, options_.mask));
    for (std::size_t i = 0; options_.combine && i < input_.companions.size(); ++i) {
      job.cube.history.push_back("combined with " + input_.companions[i].filename().string());
    }
    bool takes_part = true;
    job.outcome.result.error = error_of([&] {
      // A mask is fitted to the whole cube, so that stays with one worker.
      takes_part = !options_.mask.empty() ? task_.share.index == 0
                                          : choose_slice(opened, task_.share, context_.pool);
      if (!takes_part) return;
      name_outputs(job, names);
      settle_existing(job);
      // Outputs that stand are reported by the first of those who would have shared them.
      if (job.outcome.skipped && job.slice) takes_part = job.slice->share.index == 0;
    });
    if (takes_part) jobs_.push_back(std::move(opened));
  }

  void name_outputs(Job& job, const ProductNames& names) {
    for (const auto& [product, name] : names) {
      const std::string word(name);
      const auto claim = [&](const char* suffix) {
        return context_.dispatcher.claim(job.id, job.outcome.field, word + suffix);
      };
      job.cube.paths[product] = claim(".fits");
      if (options_.previews) job.previews[product] = claim(".png");
    }
  }

  void settle_existing(Job& job) {
    job.cube.existing = settings_.existing();
    if (options_.resume) {
      job.outcome.skipped = is_done(job.cube, context_.checkpoint);
      if (!options_.overwrite) {
        require_own_outputs(job.cube);
        for (const auto& [product, path] : job.previews) require_own(path, preview_mark);
      }
      job.cube.existing = Existing::overwrite;
    }
    for (const auto* paths : {&job.cube.paths, &job.previews}) {
      for (const auto& [product, path] : *paths) require_free(path, job.cube.existing);
    }
  }

  const Task& task_;
  const JobContext& context_;
  const BatchSettings& settings_;
  const FileOptions& options_;
  const BatchInput& input_;
  std::string mask_stamp_;
  std::vector<OpenedJob> jobs_;
};

}  // namespace

std::vector<OpenedJob> open_jobs(const Task& task, const JobContext& context) {
  return JobOpener(task, context).run();
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const std::bad_alloc&) {
    return "out of host memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace uvflow
