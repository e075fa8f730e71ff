// A run in words, for the terminal and the HTML report.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/report/printable.hpp"
#include "io/report/run_report.hpp"
#include "io/report/units.hpp"

namespace uvflow {

// The table that ends a run. Every line ends in a newline, and none is over 80 columns.
std::string timing_table(const RunReport& report);

// A row of that table: count, total, median, 95th percentile and GB/s.
using TableCells = std::array<std::string, 5>;
TableCells table_cells(const StageFigures& figures);

// A line that counts the inputs that this run did not image; empty if there are none.
std::string describe_counts(const RunReport& report);

// The printable lines for an input that succeeded, each ending in a newline.
std::string describe(const InputOutcome& outcome);

// The printable parts of that description: the input with its field, and the indented lines.
std::string input_label(const InputOutcome& outcome);
std::vector<std::string> input_details(const InputOutcome& outcome);

}  // namespace uvflow
