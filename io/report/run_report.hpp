// Everything that uvflow can say about a run, as data.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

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
  std::string version;
  std::string device;
  int streams = 0;
  int buffers = 0;
  Timings timings;
  std::vector<InputOutcome> inputs;
  std::vector<Preview> previews;
  std::vector<WorkerSummary> workers;

  [[nodiscard]] std::size_t count(Status status) const {
    return std::count_if(inputs.begin(), inputs.end(),
                         [&](const InputOutcome& outcome) { return outcome.status() == status; });
  }
};

}  // namespace uvflow
