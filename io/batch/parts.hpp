#pragma once

#include "io/batch/dispatcher.hpp"

namespace uvflow {

// Completes and publishes a cube whose parts have been written. Returns the result of the
// whole, or throws the Error that ended it.
JobResult publish_parts(const CubeOutput& cube, std::vector<CubePart> parts);

}  // namespace uvflow
