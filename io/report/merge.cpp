#include "io/report/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace uvflow {
namespace {

void add(StageFigures& sum, const StageFigures& more) {
  if (more.count == 0) return;
  sum.count += more.count;
  sum.median_ms += (more.median_ms - sum.median_ms) * more.count / sum.count;
  sum.p95_ms = std::max(sum.p95_ms, more.p95_ms);
  sum.total_ms += more.total_ms;
  sum.bytes += more.bytes;
}

// The entry with that key in a list sorted by it, added if need be.
template <typename Entry, typename Key>
Entry& entry_for(std::vector<Entry>& entries, Key Entry::*member, Key key) {
  const auto place = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.*member < key; });
  const bool is_there = place != entries.end() && (*place).*member == key;
  return is_there ? *place : *entries.insert(place, Entry{key});
}

void add_stages(std::vector<StageTiming>& sums, const std::vector<StageTiming>& stages) {
  for (const StageTiming& stage : stages) {
    StageTiming& sum = entry_for(sums, &StageTiming::stage, stage.stage);
    add(sum.figures, stage.figures);
    for (const auto& [pol, figures] : stage.polarisations) {
      add(entry_for(sum.polarisations, &PolarisationTiming::pol, pol).figures, figures);
    }
  }
}

void add_timeline(Timings& sum, const Timings& timings, std::size_t worker_number) {
  for (TimedSpan span : timings.spans) {
    span.lane += static_cast<int>(sum.lanes.size());
    sum.spans.push_back(span);
  }
  for (const std::string& lane : timings.lanes) {
    sum.lanes.push_back(fmt::format("{}: {}", worker_number, lane));
  }
  sum.dropped_spans += timings.dropped_spans;
}

std::string count_devices(const std::vector<RunReport>& reports) {
  std::map<std::string, int> counts;
  for (const RunReport& report : reports) ++counts[report.device];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} x {}", count, name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

RunReport merge_workers(std::vector<RunReport> reports) {
  const RunReport& first = reports.at(0);
  if (reports.size() == 1) return std::move(reports.front());
  RunReport merged{first.version, count_devices(reports), first.streams, first.buffers};
  Timings& sum = merged.timings;
  for (const RunReport& report : reports) {
    const Timings& timings = report.timings;
    merged.workers.push_back(report.workers.at(0));
    add_stages(sum.stages, timings.stages);
    add_timeline(sum, timings, merged.workers.size());
    sum.startup_ms = std::max(sum.startup_ms, timings.startup_ms);
    sum.overlap += timings.overlap / reports.size();
    // The last to finish is the one that held the run up.
    if (timings.wall_ms >= sum.wall_ms) sum.bottleneck = timings.bottleneck;
    sum.wall_ms = std::max(sum.wall_ms, timings.wall_ms);
  }
  return merged;
}

}  // namespace uvflow
