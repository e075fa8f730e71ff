// The page in page/ draws itself from one block of JSON, and sets users' names only as text.
#include <fmt/format.h>

#include <cmath>

#include "io/report/formats.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "page_template.hpp"

namespace uvflow {
namespace {

constexpr std::string_view marker = "RUN_DATA";  // where the JSON goes in the page

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (const unsigned char byte : group) bits = bits << 8 | byte;
    bits <<= 8 * (3 - group.size());
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return text;
}

Json summary_data(const RunReport& report) {
  const Timings& timings = report.timings;
  return {{"setup", fmt::format("{} · {} · {} · version {}", printable(report.device),
                                counted(report.streams, "stream"),
                                counted(report.buffers, "buffer"), report.version)},
          {"wall", format_duration(timings.wall_ms)},
          {"startup", format_duration(timings.startup_ms)},
          {"overlap", format_figure(timings.overlap)},
          {"bottleneck", timings.bottleneck}};
}

Json row_data(std::string_view name, const StageFigures& figures) {
  return {{"name", name}, {"totalMs", figures.total_ms}, {"cells", table_cells(figures)}};
}

// A list rather than an object, and to the nanosecond, to keep 100,000 of them small.
Json span_data(const TimedSpan& span) {
  const auto rounded = [](double ms) { return std::round(ms * 1e6) / 1e6; };
  return {span.lane,
          span.stage,
          rounded(span.start_ms),
          rounded(span.duration_ms),
          span.bytes,
          span.pol == Pol::none ? "" : name_of(span.pol)};
}

Json timeline_data(const Timings& timings) {
  return {{"startupMs", timings.startup_ms},
          {"wallMs", timings.wall_ms},
          {"stageNames", stage_names},
          {"lanes", timings.lanes},
          {"droppedSpans", timings.dropped_spans},
          {"spans", json_array(timings.spans, span_data)}};
}

Json input_data(const InputOutcome& outcome) {
  const std::string& error = outcome.result.error;
  return {{"name", input_label(outcome)},
          {"failed", outcome.status() == Status::failed},
          {"stopped", outcome.status() == Status::stopped},
          {"outputs", json_array(outcome.outputs, printable)},
          {"details", error.empty() ? input_details(outcome) : std::vector{printable(error)}}};
}

Json preview_data(const Preview& preview) {
  return {{"title", printable(preview.title)}, {"png", base64(preview.png)}};
}

// With no '<' left in it, no name can end the script element or open a comment.
std::string script_safe(std::string_view json) {
  std::string safe;
  for (const char letter : json) {
    safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return safe;
}

std::string opening() {
  return fmt::format("{}{{\"inputs\":[", page_template.substr(0, page_template.find(marker)));
}

std::string entry(const InputOutcome& outcome) {
  return script_safe(json_text(input_data(outcome)));
}

std::string closing(const RunReport& report) {
  const Json rest{{"summary", summary_data(report)},
                  {"stages", stages_json(report.timings, row_data)},
                  {"previews", json_array(report.previews, preview_data)},
                  {"timeline", timeline_data(report.timings)}};
  return fmt::format("],{}{}", script_safe(json_text(rest)).substr(1),
                     page_template.substr(page_template.find(marker) + marker.size()));
}

}  // namespace

const ReportFormat html_format{opening, entry, closing, "<title>uvflow"};

}  // namespace uvflow
