#pragma once

#include "io/report/run_report.hpp"

namespace uvflow {

// One report from those of several workers, which started together. Counts, totals and
// bytes add up. A stage's median is the mean of the workers' medians, weighted by their counts, and
// its 95th percentile is the largest of theirs. Inputs and previews are left to the caller.
RunReport merge_workers(std::vector<RunReport> reports);

}  // namespace uvflow
