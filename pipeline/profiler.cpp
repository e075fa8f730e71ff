#include "pipeline/profiler.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow {

void DurationHistogram::add(double duration_ms, std::uint64_t bytes) {
  Bin& bin = bins_[static_cast<int>(std::floor(100 * std::log(std::max(duration_ms, 1e-6))))];
  ++bin.count;
  bin.total_ms += duration_ms;
  ++sums_.count;
  sums_.total_ms += duration_ms;
  sums_.bytes += bytes;
}

StageFigures DurationHistogram::figures() const {
  StageFigures figures = sums_;
  figures.median_ms = quantile(0.5);
  figures.p95_ms = quantile(0.95);
  return figures;
}

double DurationHistogram::quantile(double fraction) const {
  std::uint64_t seen = 0;
  for (const auto& [index, bin] : bins_) {
    seen += bin.count;
    if (seen >= fraction * sums_.count) return bin.total_ms / bin.count;
  }
  return 0;
}

void BusyTime::add(double start_ms, double end_ms) {
  constexpr std::size_t max_recent = 4096;
  start_ms = std::max(start_ms, settled_until_ms_);
  if (end_ms <= start_ms) return;
  auto next = recent_.upper_bound(start_ms);
  if (next != recent_.begin() && std::prev(next)->second >= start_ms) --next;
  for (; next != recent_.end() && next->first <= end_ms; next = recent_.erase(next)) {
    start_ms = std::min(start_ms, next->first);
    end_ms = std::max(end_ms, next->second);
  }
  recent_.emplace(start_ms, end_ms);
  if (recent_.size() > max_recent) {
    settled_until_ms_ = recent_.begin()->second;
    settled_ms_ += settled_until_ms_ - recent_.begin()->first;
    recent_.erase(recent_.begin());
  }
}

double BusyTime::total_ms() const {
  double total = settled_ms_;
  for (const auto& [start, end] : recent_) total += end - start;
  return total;
}

Profiler::Profiler(Clock::time_point origin, std::size_t kept_spans, bool times_device)
    : origin_(origin),
      startup_ms_(to_ms(Clock::now() - origin)),
      times_device_(times_device),
      usual_kept_spans_(kept_spans),
      kept_spans_(kept_spans) {}

void Profiler::restart(std::size_t least_kept_spans) {
  const std::lock_guard lock(mutex_);
  if (!stages_.empty()) startup_ms_ = 0;
  const std::chrono::duration<double, std::milli> startup(startup_ms_);
  origin_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(startup);
  kept_spans_ = std::max(usual_kept_spans_, least_kept_spans);
  stages_.clear();
  busy_ = {};
  any_busy_ = {};
  driving_ms_ = 0;
  spans_.clear();
  dropped_spans_ = 0;
}

int Profiler::add_lane(std::string name) {
  const std::lock_guard lock(mutex_);
  lanes_.push_back(std::move(name));
  return static_cast<int>(lanes_.size()) - 1;
}

int Profiler::thread_lane(std::string_view role) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] =
      thread_lanes_.try_emplace({std::this_thread::get_id(), std::string(role)}, lanes_.size());
  if (is_new) lanes_.push_back(fmt::format("{} {}", role, ++role_counts_[std::string(role)]));
  return entry->second;
}

void Profiler::record(const Work& work, int lane, Period period) {
  if (!times_device_ && work.stage >= Stage::upload && work.stage <= Stage::download) return;
  const double start_ms = to_ms(period.start - origin_);
  const double duration_ms = to_ms(period.length);
  const std::lock_guard lock(mutex_);
  StageRecord& stage = stages_[work.stage];
  stage.all.add(duration_ms, work.bytes);
  if (work.pol != Pol::none) stage.by_pol[work.pol].add(duration_ms, work.bytes);
  if (const Resource resource = resource_of(work.stage); resource != resources) {
    busy_.at(resource).add(start_ms, start_ms + duration_ms);
    any_busy_.add(start_ms, start_ms + duration_ms);
  }
  if (spans_.size() < kept_spans_) {
    spans_.push_back({work.stage, work.pol, lane, start_ms, duration_ms, work.bytes});
  } else {
    ++dropped_spans_;
  }
}

void Profiler::add_driving(Clock::duration length) {
  const std::lock_guard lock(mutex_);
  driving_ms_ += to_ms(length);
}

Timings Profiler::timings() const {
  const std::lock_guard lock(mutex_);
  Timings timings{.startup_ms = startup_ms_,
                  .wall_ms = to_ms(Clock::now() - origin_),
                  .lanes = lanes_,
                  .spans = spans_,
                  .dropped_spans = dropped_spans_};
  for (const auto& [stage, record] : stages_) {
    StageTiming& timing = timings.stages.emplace_back(StageTiming{stage, record.all.figures()});
    for (const auto& [pol, histogram] : record.by_pol) {
      timing.polarisations.push_back({pol, histogram.figures()});
    }
  }
  if (!times_device_) {
    timings.bottleneck = "unknown, as the device was not timed";
    return timings;
  }
  if (const double any_ms = any_busy_.total_ms(); any_ms > 0) {
    for (const BusyTime& busy : busy_) timings.overlap += busy.total_ms() / any_ms;
  }
  timings.bottleneck = bottleneck(timings.wall_ms);
  return timings;
}

Profiler::Resource Profiler::resource_of(Stage stage) {
  if (stage == Stage::open || stage == Stage::read) return reading;
  if (stage == Stage::upload) return uploading;
  if (stage > Stage::upload && stage < Stage::download) return computing;
  if (stage == Stage::download) return downloading;
  return stage > Stage::download && !is_waiting(stage) ? writing : resources;
}

double Profiler::total_ms(Stage stage) const {
  const auto found = stages_.find(stage);
  return found == stages_.end() ? 0 : found->second.all.figures().total_ms;
}

std::string Profiler::bottleneck(double wall_ms) const {
  // Several files are written at once, so writers can always be busy and yet hold nothing up.
  const double writing_ms = busy_[writing].total_ms();
  // The previews of skipped jobs hold the scheduler up without its waiting for an output.
  const bool writing_held_up =
      total_ms(Stage::wait_output) > 0.25 * writing_ms || total_ms(Stage::preview) > 0.5 * wall_ms;
  // Small inputs are read ahead, which holds nothing up while the scheduler is never idle.
  const double scheduling_ms = driving_ms_ - total_ms(Stage::wait_input) -
                               total_ms(Stage::wait_device) - total_ms(Stage::wait_output);
  const bool never_idle = scheduling_ms > 0.6 * (wall_ms - startup_ms_);
  const std::array<std::pair<double, std::string_view>, 8> suspects{{
      {never_idle ? 0 : busy_[reading].total_ms(), "reading input"},
      {scheduling_ms - total_ms(Stage::plan), "launching small jobs"},
      {busy_[uploading].total_ms(), "uploading to the GPU"},
      {busy_[computing].total_ms(), "computing"},
      {busy_[downloading].total_ms(), "downloading from the GPU"},
      {writing_held_up ? writing_ms : 0,
       total_ms(Stage::preview) > total_ms(Stage::write) ? "drawing previews" : "writing output"},
      {total_ms(Stage::plan), "allocating and planning"},
      {startup_ms_, "starting the device"},
  }};
  const auto& [busy_ms, words] = *std::max_element(suspects.begin(), suspects.end());
  return fmt::format("{} ({:.0f}% of the run)", words, 100 * busy_ms / wall_ms);
}

}  // namespace uvflow
