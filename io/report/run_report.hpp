// Everything that uvflow can say about a run, as data.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "kernels/export.hpp"
#include "pipeline/result.hpp"
#include "pipeline/timings.hpp"

namespace uvflow {

enum class Status : std::uint8_t { ok, skipped, failed, stopped };

inline constexpr std::array<std::string_view, 4> status_names{"ok", "skipped", "failed", "stopped"};

// The error of a job that the end of its run cut short, or never reached.
inline constexpr std::string_view stopped_error = "the run ended before this was imaged";

struct InputOutcome {
  std::string input;
  std::string field;  // the source's name, where a file has several
  JobResult result;
  std::vector<std::string> outputs;
  std::vector<std::string> notes;
  bool skipped = false;  // its outputs were there already

  [[nodiscard]] Status status() const {
    if (result.error.empty()) return skipped ? Status::skipped : Status::ok;
    return result.error == stopped_error ? Status::stopped : Status::failed;
  }
};

struct Preview {
  std::string title;
  std::string png;
};

// One device's part in a run.
struct WorkerSummary {
  std::string device;
  std::string failure;   // empty unless the device became unusable
  std::size_t jobs = 0;  // images, and parts of images
  double wall_ms = 0;
  std::string bottleneck;
};

struct RunReport {
  using Counts = std::array<std::size_t, status_names.size()>;

  std::string version;
  std::string device;
  int streams = 0;
  int buffers = 0;
  Timings timings;
  std::vector<InputOutcome> inputs;
  std::vector<Preview> previews;
  std::vector<WorkerSummary> workers;
  Counts counts{};                   // of the outcomes, by Status
  std::vector<std::string> unsaved;  // for each report file that could not be saved, why

  [[nodiscard]] std::size_t count(Status status) const {
    return counts.at(static_cast<std::size_t>(status));
  }
  [[nodiscard]] std::size_t outcome_count() const {
    return std::reduce(counts.begin(), counts.end());
  }
};

// These four give words that are safe for a terminal. The first is the table that ends a run.
// Its every line ends in a newline, and none is over 80 columns.
UVFLOW_API std::string timing_table(const RunReport& report);
// Counts the inputs that this run did not image; empty if there are none.
UVFLOW_API std::string describe_counts(const RunReport& report);
// The lines for an input that succeeded, each ending in a newline.
UVFLOW_API std::string describe(const InputOutcome& outcome);
// The input, with its field.
UVFLOW_API std::string input_label(const InputOutcome& outcome);

}  // namespace uvflow
