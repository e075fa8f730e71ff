#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <set>

#include "apps/commands.hpp"
#include "io/batch/file_id.hpp"
#include "io/report/html_report.hpp"
#include "io/report/json_report.hpp"
#include "io/report/progress.hpp"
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

// A report that could not be saved is refused now, rather than after a night's work.
void check_report_files(std::span<const ReportFile> files, std::span<const BatchInput> inputs,
                        Existing existing) {
  std::set<std::filesystem::path> seen;
  for (const ReportFile& file : files) {
    const std::optional<FileId> id = id_of(file.path);
    if (id && std::any_of(inputs.begin(), inputs.end(),
                          [&](const BatchInput& input) { return id_of(input.path) == id; })) {
      throw Error(fmt::format("{} is an input, and inputs are never changed", file.path.string()));
    }
    if (!seen.insert(absolute(file.path).lexically_normal()).second) {
      throw Error(fmt::format("{} is named for two reports", file.path.string()));
    }
    if (file.path.has_parent_path()) make_folder(file.path.parent_path());
    const OutputFile trial(file.path, existing);
  }
}

std::string device_line(const Imager& imager) {
  if (imager.gpu_refusal().empty()) return fmt::format("Imaging on {}", imager.device_name());
  return fmt::format("Imaging on {} (no GPU: {})", imager.device_name(), imager.gpu_refusal());
}

RunReport image_with_progress(Imager& imager, std::span<const BatchInput> inputs,
                              const BatchSettings& settings, bool quiet) {
  std::optional<Progress> progress;
  if (!quiet) progress.emplace(stdout, inputs.size()).print(device_line(imager));
  const auto on_outcome = [&](const InputOutcome& outcome) {
    if (outcome.result.error.empty()) {
      if (progress) progress->print(describe(outcome));
      return;
    }
    const std::string line = complaint(input_label(outcome), outcome.result.error);
    progress ? progress->print(line, stderr) : static_cast<void>(std::fputs(line.c_str(), stderr));
  };
  const auto on_progress = [&](double done) {
    if (progress) progress->set_fraction(done, imager.bytes_read());
  };
  return image_batch(imager, inputs, settings, {on_outcome, on_progress});
}

}  // namespace

int run(const ImageCommand& command) {
  BatchSettings batch = command.batch;
  PipelineSettings pipeline = command.pipeline;
  validate(batch.image);
  const std::vector<ReportFile> reports = report_files(command);
  for (const ReportFile& file : reports) {
    if (file.render != json_report) pipeline.kept_spans = timeline_spans;
    if (file.render == html_report) batch.kept_previews = previews_in_page;
  }
  const std::vector<BatchInput> inputs = list_inputs(command.inputs, batch.image.psf);
  check_report_files(reports, inputs, batch.existing);

  Imager imager(pipeline);
  const RunReport report = image_with_progress(imager, inputs, batch, command.quiet);
  const std::size_t failed =
      std::count_if(report.inputs.begin(), report.inputs.end(),
                    [](const InputOutcome& outcome) { return !outcome.result.error.empty(); });
  if (!command.quiet && failed < report.inputs.size()) {
    fmt::print("\n{}", timing_table(report));
    if (failed > 0) fmt::print("\n{} of {} failed.\n", failed, report.inputs.size());
  }
  int status = failed > 0 ? exit_some_failed : exit_success;
  for (const ReportFile& file : reports) {
    try {
      write_whole_file(file.path, file.render(report), batch.existing);
    } catch (const Error& error) {
      std::fputs(complaint("", error.what()).c_str(), stderr);
      status = exit_some_failed;
    }
  }
  return status;
}

}  // namespace uvflow
