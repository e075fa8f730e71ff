// Images files into a folder.
#pragma once

#include "io/batch/inputs.hpp"
#include "io/batch/options.hpp"
#include "io/fits/output_file.hpp"
#include "pipeline/pipeline.hpp"

namespace uvflow {

struct BatchSettings {
  std::filesystem::path folder;
  ImageSettings image;
  FileOptions options;

  [[nodiscard]] Existing existing() const {
    return options.overwrite ? Existing::overwrite : Existing::keep;
  }
};

// Files, folders and @lists as a batch with these settings takes them. Throws Error if the settings
// make no sense, or two inputs would share an output name.
std::vector<BatchInput> list_batch(std::span<const std::string> arguments,
                                   const BatchSettings& settings);

// Each device takes an input when it is free, or where they outnumber the inputs, a share of each
// cube's planes. An input that fails has its error in the report, and a device that fails takes no
// more. Throws Error only if the folder or a report cannot be written.
RunReport image_batch(std::span<Pipeline* const> imagers, std::span<const BatchInput> inputs,
                      const BatchSettings& settings, const BatchObserver& observer = {});

}  // namespace uvflow
