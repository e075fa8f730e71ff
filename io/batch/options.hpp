// What a run on files takes beside the settings of its images.
#pragma once

#include <filesystem>
#include <functional>

#include "io/report/run_report.hpp"

namespace uvflow {

// Files that are written as the run goes, and take their names when it ends.
struct ReportOptions {
  std::vector<std::filesystem::path> paths;  // each ends in .json or .html
  std::filesystem::path trace;               // for Perfetto; may be empty
};

struct FileOptions {
  std::vector<std::string> fields;  // names or ids of sources; empty for all
  bool overwrite = false;
  bool previews = false;
  std::string data_column;     // of MeasurementSets; empty for CORRECTED_DATA, or else DATA
  std::filesystem::path mask;  // for CLEAN: a FITS image that is zero where no component may lie
  bool combine = false;        // all the inputs make one image
  // Skips jobs whose outputs are whole and up to date, replaces uvflow's own that are not, and
  // removes what killed runs left.
  bool resume = false;
  ReportOptions reports;
  // Without them, RunReport::inputs is empty and memory does not grow as the run goes.
  bool returns_outcomes = true;
};

// All may be called from any thread, and must not throw. Of the imagers' calls they may make only
// device_name, gpu_refusal and bytes_read, as the rest wait for the run.
struct BatchObserver {
  // Once the inputs are listed, and before any file is made.
  std::function<void(std::size_t)> on_start = [](std::size_t /*input_count*/) {};
  std::function<void(const InputOutcome&)> on_outcome = [](const InputOutcome& /*outcome*/) {};
  std::function<void(double)> on_progress = [](double /*inputs_done*/) {};
  // Asked often. Once it is true, jobs under way are dropped and no more are started.
  std::function<bool()> should_stop = [] { return false; };
};

}  // namespace uvflow
