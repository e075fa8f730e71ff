// An input of any format, known by its content and ready to image.
#pragma once

#include "io/planes/planes.hpp"
#include "kernels/thread_pool.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow {

struct OpenedField {
  VisibilityInput input;
  Observation observation;
  std::string label;  // tells it from the file's other fields; empty if there are none
};

// Either planes or fields.
struct OpenedInput {
  std::optional<PlaneFile> planes;
  std::vector<OpenedField> fields;
  std::vector<std::string> notes;
};

struct InputChoices {
  std::span<const std::string> fields;  // names, in any letter case, or ids; empty for all
  std::string data_column;              // of a MeasurementSet
};

// Throws Error for an input that cannot be imaged. `checkpoint` is called as the input is opened,
// and before every later read of its data.
OpenedInput open_for_imaging(
    const std::filesystem::path& path, const InputChoices& choices, ThreadPool& pool,
    const Checkpoint& checkpoint = [] {});

// One field, which each of the inputs must have alone or by choice.
OpenedInput open_combined(std::span<const std::filesystem::path> paths, const InputChoices& choices,
                          ThreadPool& pool, const Checkpoint& checkpoint);

}  // namespace uvflow
