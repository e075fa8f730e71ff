// Several inputs of one field, as one.
#pragma once

#include <span>
#include <string>

#include "io/uvfits/uvfits.hpp"

namespace uvflow {

struct FieldInput {
  std::string name;       // of the input, for messages
  VisibilityInput input;  // as split_by_field returns it
  Observation observation;
};

// The rows of each in turn, read on demand. The result is ready to be imaged, and its observation
// keeps what all agree on. Throws Error, naming the inputs, if their frames differ, or their phase
// centres by more than a hundredth of the finest fringe.
VisibilityFile combine(std::span<const FieldInput> fields);

}  // namespace uvflow
