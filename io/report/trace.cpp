#include <algorithm>
#include <cmath>
#include <tuple>

#include "io/report/formats.hpp"
#include "io/report/json.hpp"

namespace uvflow {
namespace {

constexpr int process_id = 1;

// Viewers treat thread 0, and the thread that shares its process's number, specially.
int thread_id(std::size_t lane) { return static_cast<int>(lane) + process_id + 1; }

double microseconds(double ms) { return std::round(ms * 1e6) / 1e3; }
double end_ms(const TimedSpan& span) { return span.start_ms + span.duration_ms; }

// Perfetto drops a span that starts within another and outlasts it. Rounded clocks make neighbours
// on one stream do that, so the earlier one is cut short. Spans that nest are left alone.
std::vector<TimedSpan> without_overlaps(std::vector<TimedSpan> spans) {
  constexpr double gap_ms = 2e-6;  // survives rounding to nanoseconds
  std::sort(spans.begin(), spans.end(), [](const TimedSpan& a, const TimedSpan& b) {
    return std::tie(a.lane, a.start_ms, b.duration_ms) <
           std::tie(b.lane, b.start_ms, a.duration_ms);
  });
  for (std::size_t i = 1; i < spans.size(); ++i) {
    TimedSpan& span = spans[i - 1];
    const TimedSpan& next = spans[i];
    if (next.lane != span.lane || end_ms(next) <= end_ms(span)) continue;
    const double room_ms = std::max(next.start_ms - span.start_ms - gap_ms, 0.0);
    span.duration_ms = std::min(span.duration_ms, room_ms);
  }
  return spans;
}

Json metadata_event(std::string_view name, int thread, std::string_view key, const Json& value) {
  return {
      {"name", name}, {"ph", "M"}, {"pid", process_id}, {"tid", thread}, {"args", {{key, value}}}};
}

Json span_event(const TimedSpan& span) {
  Json args = Json::object();
  if (span.pol != Pol::none) args["polarisation"] = name_of(span.pol);
  if (span.bytes > 0) args["bytes"] = span.bytes;
  return {{"name", name_of(span.stage)},
          {"cat", is_waiting(span.stage) ? "waiting" : "working"},
          {"ph", "X"},
          {"pid", process_id},
          {"tid", thread_id(span.lane)},
          {"ts", microseconds(span.start_ms)},
          {"dur", microseconds(span.duration_ms)},
          {"args", args}};
}

std::string trace_json(const RunReport& report) {
  const Timings& timings = report.timings;
  // Events turn into text one by one, as a tree of them all would be ten times the size.
  std::string events =
      json_text(metadata_event("process_name", process_id, "name", "uvflow on " + report.device));
  const auto add = [&](const Json& event) { events += ",\n" + json_text(event); };
  for (std::size_t lane = 0; lane < timings.lanes.size(); ++lane) {
    add(metadata_event("thread_name", thread_id(lane), "name", timings.lanes[lane]));
    add(metadata_event("thread_sort_index", thread_id(lane), "sort_index", lane));
  }
  for (const TimedSpan& span : without_overlaps(timings.spans)) add(span_event(span));
  const Json about{{"version", report.version}, {"dropped_spans", timings.dropped_spans}};
  return "{\"traceEvents\":[\n" + events + "\n],\"otherData\":" + json_text(about) + "}\n";
}

}  // namespace

const ReportFormat trace_format{[] { return std::string(); }, nullptr, trace_json, "\"uvflow on "};

}  // namespace uvflow
