// A run for programs to read.
#pragma once

#include <string>

#include "io/report/run_report.hpp"

namespace uvflow {

// Every key is always present; what does not apply is null or an empty list.
std::string json_report(const RunReport& report);

// Chrome's trace-event format, which Perfetto opens, with a named track for each lane.
std::string trace_json(const RunReport& report);

}  // namespace uvflow
