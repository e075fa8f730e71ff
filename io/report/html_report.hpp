#pragma once

#include <string>

#include "io/report/run_report.hpp"

namespace uvflow {

// One page that needs no network: summary, timeline, table, inputs and previews.
std::string html_report(const RunReport& report);

}  // namespace uvflow
