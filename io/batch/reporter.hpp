#pragma once

#include <deque>

#include "io/batch/batch.hpp"
#include "io/report/formats.hpp"

namespace uvflow {

// What the reports need to be kept of a run.
std::size_t spans_for(const ReportOptions& reports);
std::size_t previews_for(const ReportOptions& reports);

// Counts a run's outcomes, and writes them to its reports as they come.
class Reporter {
 public:
  // Makes the output folder. Throws Error for a report that cannot be saved, now rather than after
  // a night's work.
  Reporter(const FileOptions& options, std::span<const BatchInput> inputs,
           const std::filesystem::path& output_folder);

  void add(InputOutcome outcome);
  // Completes the report with the outcomes, and saves it.
  RunReport finish(RunReport report);

 private:
  struct Document {
    Document(const std::filesystem::path& name, const ReportFormat& kind, Existing existing)
        : path(name), file(name, existing), writer(kind) {}
    void flush();

    std::filesystem::path path;
    OutputFile file;
    ReportWriter writer;
    std::uint64_t written_bytes = 0;
  };

  bool returns_outcomes_;
  std::deque<Document> documents_;
  RunReport::Counts counts_{};
  std::vector<InputOutcome> outcomes_;
};

}  // namespace uvflow
