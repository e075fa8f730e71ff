// Working on files, as the `uvflow` command does.
#pragma once

#include "io/batch/options.hpp"
#include "io/report/printable.hpp"
#include "pipeline/settings.hpp"

namespace uvflow {

struct PredictionOptions {
  std::string field;  // the name or id of a source; empty for the one at the model's centre
  bool overwrite = false;
  bool subtract = false;  // writes the data less the model
  ReportOptions reports;
};

// What `uvflow info` says of gridded planes, or of one field of visibilities.
struct Description {
  std::string input;
  std::string kind;                                        // empty if it could not be opened
  std::vector<std::pair<std::string, std::string>> facts;  // each a label and its text
  std::string error;                                       // if the facts end early, why
};

// Takes files, folders and @lists. Of the options it uses the fields and the data column.
UVFLOW_API void describe_files(const std::vector<std::string>& inputs, const FileOptions& options,
                               const std::function<void(const Description&)>& on_description);

// Images one file into a folder, on an imager of its own, and returns an outcome for each of its
// fields. Throws Error if any of them fails.
UVFLOW_API std::vector<InputOutcome> image_file(const std::filesystem::path& input,
                                                const std::filesystem::path& folder,
                                                const ImageSettings& settings = {},
                                                FileOptions options = {},
                                                const BatchObserver& observer = {});

// Throws DeviceError if a device failed, or else Error if an input or a report did.
UVFLOW_API void require_success(const RunReport& report);

// What `uvflow image --report` saves.
UVFLOW_API std::string to_json(const RunReport& report);

}  // namespace uvflow
