// Working on files, as `uvflow image` and `uvflow predict` do.
#pragma once

#include <filesystem>

#include "io/report/run_report.hpp"
#include "pipeline/settings.hpp"

namespace uvflow {

struct FileOptions {
  std::vector<std::string> fields;  // names or ids of sources; empty for all
  bool overwrite = false;
  bool previews = false;
  std::string data_column;     // of MeasurementSets; empty for CORRECTED_DATA, or else DATA
  std::filesystem::path mask;  // for CLEAN: a FITS image that is zero where no component may lie
  bool combine = false;        // all the inputs make one image
  bool resume = false;         // skips what is done, and redoes what is partial or stale
};

struct PredictionOptions {
  std::string field;  // the name or id of a source; empty for the one at the model's centre
  bool overwrite = false;
  bool subtract = false;  // writes the data less the model
};

// Images one file into a folder, on an imager of its own, and returns an outcome for each of its
// fields. Throws Error if any of them fails.
UVFLOW_API std::vector<InputOutcome> image_file(const std::filesystem::path& input,
                                                const std::filesystem::path& folder,
                                                const ImageSettings& settings = {},
                                                const FileOptions& options = {});

// Throws an Error that names the first input to have failed, if one did.
UVFLOW_API void require_success(const RunReport& report);

// What `uvflow image --report` saves.
UVFLOW_API std::string to_json(const RunReport& report);

}  // namespace uvflow
