#include "pipeline/version.hpp"

namespace uvflow {

const char* const version = UVFLOW_VERSION;

}  // namespace uvflow
