// Images files into a folder.
#pragma once

#include "io/batch/inputs.hpp"
#include "io/fits/output_file.hpp"
#include "io/report/run_report.hpp"
#include "pipeline/imager.hpp"

namespace uvflow {

struct BatchSettings {
  std::filesystem::path folder;
  ImageSettings image;
  std::vector<std::string> fields;  // names or ids; empty for all
  Existing existing = Existing::keep;
  bool writes_previews = false;
  std::size_t kept_previews = 0;  // for the report
};

// Both may be called from any thread, and must not throw.
struct BatchObserver {
  std::function<void(const InputOutcome&)> on_outcome = [](const InputOutcome& /*outcome*/) {};
  std::function<void(double)> on_progress = [](double /*inputs_done*/) {};
};

// An input that fails has its error in the report, and the rest are still imaged. Throws Error only
// if the folder cannot be made.
RunReport image_batch(Imager& imager, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer = {});

}  // namespace uvflow
