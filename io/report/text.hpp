// The words that the terminal and the HTML report share.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/report/printable.hpp"
#include "io/report/run_report.hpp"
#include "io/report/units.hpp"

namespace uvflow {

// A row of the timing table: count, total, median, 95th percentile and GB/s.
using TableCells = std::array<std::string, 5>;
TableCells table_cells(const StageFigures& figures);

// The indented lines of an outcome's description.
std::vector<std::string> input_details(const InputOutcome& outcome);

}  // namespace uvflow
