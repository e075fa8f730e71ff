#include <fmt/format.h>

#include "io/report/text.hpp"

namespace uvflow {
namespace {

constexpr std::size_t line_columns = 80;
constexpr std::size_t label_columns = 14;

std::string row(std::string_view label, const TableCells& cells) {
  std::string line = fmt::format("{:<{}}{:>13} {:>10} {:>10} {:>10} {:>8}", label, label_columns,
                                 cells[0], cells[1], cells[2], cells[3], cells[4]);
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

std::string stage_rows(const Timings& timings, bool waiting) {
  std::string rows;
  for (const StageTiming& timing : timings.stages) {
    if (is_waiting(timing.stage) != waiting) continue;
    rows += row(fmt::format("  {}", name_of(timing.stage)), table_cells(timing.figures));
  }
  return rows;
}

// The text wraps between words, staying to the right of the label.
std::string labelled(std::string_view label, std::string_view text) {
  constexpr std::size_t room = line_columns - label_columns;
  std::string lines;
  for (; !text.empty(); label = {}) {
    const std::size_t end =
        text.size() <= room ? text.size() : std::min(text.rfind(' ', room), room);
    lines += fmt::format("{:<{}}{}\n", label, label_columns, text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

}  // namespace

TableCells table_cells(const StageFigures& figures) {
  const double rate = figures.gigabytes_per_second();
  return {format_count(figures.count), format_duration(figures.total_ms),
          format_duration(figures.median_ms), format_duration(figures.p95_ms),
          rate > 0 ? format_figure(rate) : ""};
}

std::string timing_table(const RunReport& report) {
  const Timings& timings = report.timings;
  std::string table = row("Working", {"count", "total", "median", "95th pct", "GB/s"});
  table += stage_rows(timings, false);
  const std::string waiting = stage_rows(timings, true);
  if (!waiting.empty()) table += "Waiting\n" + waiting;
  table += '\n';
  table += labelled("Start-up", format_duration(timings.startup_ms));
  table += labelled("Wall time", format_duration(timings.wall_ms));
  table += labelled("Overlap", fmt::format("{:.2f} stages at once (1 is serial)", timings.overlap));
  table += labelled("Bottleneck", timings.bottleneck);
  if (report.workers.size() < 2) return table;
  for (std::size_t i = 0; i < report.workers.size(); ++i) {
    const WorkerSummary& worker = report.workers[i];
    table += labelled(fmt::format("Worker {}", i + 1),
                      fmt::format("{}: {}", printable(worker.device), counted(worker.jobs, "job")));
  }
  return table;
}

}  // namespace uvflow
