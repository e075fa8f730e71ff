#include "kernels/trace_range.hpp"

#include <nvtx3/nvToolsExt.h>

namespace uvflow {

TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace uvflow
