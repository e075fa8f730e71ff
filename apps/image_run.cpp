#include "apps/image_run.hpp"

#include <fmt/format.h>
#include <strings.h>

#include "apps/signals.hpp"
#include "io/batch/output_names.hpp"
#include "io/report/html_report.hpp"
#include "io/report/json_report.hpp"
#include "io/report/text.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t timeline_spans = 200'000;
constexpr std::size_t previews_in_page = 16;

struct ReportFile {
  std::filesystem::path path;
  std::string (*render)(const RunReport&);
};

std::vector<ReportFile> report_files(const ImageCommand& command) {
  std::vector<ReportFile> files;
  for (const std::filesystem::path path : command.reports) {
    const auto ends_in = [&](const char* suffix) {
      return strcasecmp(path.extension().c_str(), suffix) == 0;
    };
    if (!ends_in(".json") && !ends_in(".html") && !ends_in(".htm")) {
      throw Error(fmt::format("--report: {} must end in .json or .html", path.string()));
    }
    files.push_back({path, ends_in(".json") ? json_report : html_report});
  }
  if (!command.trace.empty()) files.push_back({command.trace, trace_json});
  return files;
}

// A resumed run is the same command again, so it expects to find its own reports.
Existing existing_reports(const BatchSettings& batch) {
  return batch.resumes ? Existing::overwrite : batch.existing;
}

// A report that could not be saved is refused now, rather than after a night's work.
void check_report_files(const ImageCommand& command, std::span<const BatchInput> inputs) {
  std::set<std::filesystem::path> seen;
  for (const ReportFile& file : report_files(command)) {
    if (const auto id = id_of(file.path);
        id && (ids_of(inputs).contains(*id) || id == id_of(command.batch.mask))) {
      throw Error(fmt::format("{} is an input, and inputs are never changed", file.path.string()));
    }
    const std::filesystem::path folder = absolute(file.path).parent_path();
    make_folder(folder);
    if (!seen.insert(canonical(folder) / file.path.filename()).second) {
      throw Error(fmt::format("{} is named for two reports", file.path.string()));
    }
    if (command.batch.resumes) remove_leftovers(folder);
    const OutputFile trial(file.path, existing_reports(command.batch));
  }
}

void complain(std::string_view name, std::string_view cause) {
  std::fputs(complaint(name, cause).c_str(), stderr);
}

bool save_reports(const ImageCommand& command, const RunReport& report) {
  bool saved_all = true;
  for (const ReportFile& file : report_files(command)) {
    saved_all &=
        status_of([&] {
          write_whole_file(file.path, file.render(report), existing_reports(command.batch));
          return exit_success;
        }) == exit_success;
  }
  return saved_all;
}

}  // namespace

ImageCommand with_report_settings(ImageCommand command) {
  for (const ReportFile& file : report_files(command)) {
    if (file.render != json_report) command.pipeline.kept_spans = timeline_spans;
    if (file.render == html_report) command.batch.kept_previews = previews_in_page;
    command.batch.reserved.push_back(file.path);
  }
  return command;
}

std::vector<BatchInput> ImageRun::listed(const ImageCommand& command) {
  return list_batch(command.inputs, command.batch);
}

ImageRun::ImageRun(const ImageCommand& command, std::vector<BatchInput> inputs)
    : command_(command), inputs_(std::move(inputs)) {
  validate(command.batch.image);
  // Until now there was nothing to clear up, and a signal could end a list that never comes.
  catch_signals();
  check_report_files(command, inputs_);
}

BatchObserver ImageRun::start(const std::string& devices,
                              std::function<std::uint64_t()> bytes_read) {
  if (!command_.quiet) progress_.emplace(stdout, inputs_.size()).print("Imaging on " + devices);
  return {[this](const InputOutcome& outcome) { show(outcome); },
          [this, bytes_read = std::move(bytes_read)](double done) {
            if (progress_) progress_->set_fraction(done, bytes_read());
          },
          [] { return stop_signal() != 0; }};
}

void ImageRun::show(const InputOutcome& outcome) {
  if (outcome.status() == Status::stopped) return;
  if (outcome.status() != Status::failed) {
    if (progress_) progress_->print(describe(outcome));
  } else if (progress_) {
    progress_->print(complaint(input_label(outcome), outcome.result.error), stderr);
  } else {
    complain(input_label(outcome), outcome.result.error);
  }
}

int ImageRun::finish(const RunReport& report) {
  progress_.reset();
  const bool saved = save_reports(command_, report);
  const std::size_t failed = report.count(Status::failed);
  const std::size_t stopped = report.count(Status::stopped);
  if (!command_.quiet && failed < report.inputs.size()) {
    const std::string counts = describe_counts(report);
    const std::string text = '\n' + timing_table(report) + (counts.empty() ? "" : '\n' + counts);
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }
  int status = failed + stopped > 0 || !saved ? exit_some_failed : exit_success;
  for (const WorkerSummary& worker : report.workers) {
    if (worker.failure.empty()) continue;
    complain(worker.device + " became unusable", worker.failure);
    status = exit_device_unusable;
  }
  if (stop_signal() == 0 || stopped == 0) return status;
  complain("", "stopped by a signal; add --resume to carry on");
  return exit_signalled + stop_signal();
}

std::string describe_device(const Pipeline& imager) {
  if (imager.gpu_refusal().empty()) return imager.device_name();
  return fmt::format("{} (no GPU: {})", imager.device_name(), imager.gpu_refusal());
}

}  // namespace uvflow
