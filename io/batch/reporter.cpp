#include "io/batch/reporter.hpp"

#include <fmt/format.h>
#include <strings.h>

#include "io/batch/job.hpp"
#include "io/batch/output_names.hpp"
#include "io/batch/resume.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t timeline_spans = 200'000;
constexpr std::size_t previews_in_page = 16;

bool ends_in(const std::filesystem::path& path, const char* suffix) {
  return strcasecmp(path.extension().c_str(), suffix) == 0;
}

bool is_page(const std::filesystem::path& path) {
  return ends_in(path, ".html") || ends_in(path, ".htm");
}

std::vector<std::pair<std::filesystem::path, ReportFormat>> named(const ReportOptions& reports) {
  std::vector<std::pair<std::filesystem::path, ReportFormat>> files;
  for (const std::filesystem::path& path : reports.paths) {
    if (!is_page(path) && !ends_in(path, ".json")) {
      throw Error(fmt::format("the report {} must end in .json or .html", path.string()));
    }
    files.emplace_back(path, is_page(path) ? html_format : json_format);
  }
  for (const char* suffix : {".fits", ".uvfits", ".png"}) {
    if (!ends_in(reports.trace, suffix)) continue;
    throw Error(fmt::format("the trace {} could replace an output: end it in .json",
                            reports.trace.string()));
  }
  if (!reports.trace.empty()) files.emplace_back(reports.trace, trace_format);
  return files;
}

}  // namespace

std::size_t spans_for(const ReportOptions& reports) {
  return previews_for(reports) > 0 || !reports.trace.empty() ? timeline_spans : 0;
}

std::size_t previews_for(const ReportOptions& reports) {
  return std::ranges::any_of(reports.paths, is_page) ? previews_in_page : 0;
}

Reporter::Reporter(const FileOptions& options, std::span<const BatchInput> inputs,
                   const std::filesystem::path& output_folder)
    : returns_outcomes_(options.returns_outcomes) {
  // A resumed run is the same command again, so it expects to find its own reports.
  const Existing existing =
      options.overwrite || options.resume ? Existing::overwrite : Existing::keep;
  std::set<std::filesystem::path> seen;
  for (const auto& [path, format] : named(options.reports)) {
    if (const auto id = id_of(path);
        id && (ids_of(inputs).contains(*id) || id == id_of(options.mask))) {
      throw Error(fmt::format("{} is an input, and inputs are never changed", path.string()));
    }
    const std::filesystem::path folder = absolute(path).parent_path();
    make_folder(folder);
    if (!seen.insert(canonical(folder) / path.filename()).second) {
      throw Error(fmt::format("{} is named for two reports", path.string()));
    }
    if (!options.overwrite) require_own(path, format.mark);
    if (options.resume) remove_leftovers(folder);
    documents_.emplace_back(path, format, existing);
  }
  // The output folder, or one above it, may be about to take a report's name.
  make_folder(output_folder);
  for (const Document& document : documents_) require_free(document.path, existing);
}

void Reporter::add(InputOutcome outcome) {
  ++counts_.at(static_cast<std::size_t>(outcome.status()));
  for (Document& document : documents_) {
    document.writer.add(outcome);
    // What a full disk refuses is offered again with the next, as there may be room by then.
    error_of([&] { document.flush(); });
  }
  if (returns_outcomes_) outcomes_.push_back(std::move(outcome));
}

RunReport Reporter::finish(RunReport report) {
  report.counts = counts_;
  report.inputs = std::move(outcomes_);
  for (Document& document : documents_) {
    std::string error = error_of([&] {
      document.writer.close(report);
      document.flush();
      document.file.publish();
    });
    if (!error.empty()) report.unsaved.push_back(std::move(error));
  }
  return report;
}

void Reporter::Document::flush() {
  file.write(written_bytes, std::as_bytes(std::span(writer.text())));
  written_bytes += writer.text().size();
  writer.text().clear();
}

}  // namespace uvflow
