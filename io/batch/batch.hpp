// Images files into a folder.
#pragma once

#include "io/batch/inputs.hpp"
#include "io/fits/output_file.hpp"
#include "io/report/run_report.hpp"
#include "pipeline/pipeline.hpp"

namespace uvflow {

struct BatchSettings {
  std::filesystem::path folder;
  ImageSettings image;
  std::vector<std::string> fields;  // names or ids; empty for all
  Existing existing = Existing::keep;
  bool writes_previews = false;
  std::size_t kept_previews = 0;  // for the report
  // Skips jobs whose outputs are whole and up to date, replaces uvflow's own that are not, and
  // removes what killed runs left.
  bool resumes = false;
  std::vector<std::filesystem::path> reserved;  // such as reports, whose names no output may take
  std::string data_column;     // of MeasurementSets; empty for CORRECTED_DATA, or else DATA
  std::filesystem::path mask;  // for CLEAN; may be empty
  bool combines = false;       // all the inputs make one image
};

// Files, folders and @lists as a batch with these settings takes them. Throws Error if two would
// share an output name.
std::vector<BatchInput> list_batch(std::span<const std::string> arguments,
                                   const BatchSettings& settings);

// All may be called from any thread, and must not throw.
struct BatchObserver {
  std::function<void(const InputOutcome&)> on_outcome = [](const InputOutcome& /*outcome*/) {};
  std::function<void(double)> on_progress = [](double /*inputs_done*/) {};
  // Asked often. Once it is true, jobs under way are dropped and no more are started.
  std::function<bool()> should_stop = [] { return false; };
};

// An input that fails has its error in the report, and the rest are still imaged. Throws Error only
// if the folder cannot be made or written to.
RunReport image_batch(Pipeline& imager, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer = {});

// The same on one or more devices, each of which takes an input when it is free. Where they
// outnumber the inputs they share each cube's planes. A device that fails takes no more.
RunReport image_batch(std::span<Pipeline> imagers, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer = {});

}  // namespace uvflow
