#pragma once

#include "pipeline/imager.hpp"

namespace uvflow {

// Images a plane of four cells, to tell a job's failure from its device's. Returns why that failed,
// if it did.
std::string check_device(Imager& imager);

}  // namespace uvflow
