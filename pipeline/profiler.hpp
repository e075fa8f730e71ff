#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "kernels/backend.hpp"
#include "kernels/trace_range.hpp"
#include "pipeline/timings.hpp"

namespace uvflow {

// What a stage is about to do.
struct Work {
  Stage stage;
  Pol pol = Pol::none;
  std::uint64_t bytes = 0;
};

// Durations in logarithmic bins, which give quantiles to 1% in bounded memory.
class DurationHistogram {
 public:
  void add(double duration_ms, std::uint64_t bytes);
  [[nodiscard]] StageFigures figures() const;

 private:
  struct Bin {
    std::uint64_t count = 0;
    double total_ms = 0;
  };
  [[nodiscard]] double quantile(double fraction) const;

  std::map<int, Bin> bins_;
  StageFigures sums_;
};

// The length of a union of periods that arrive roughly in order, in bounded memory.
class BusyTime {
 public:
  void add(double start_ms, double end_ms);
  [[nodiscard]] double total_ms() const;

 private:
  std::map<double, double> recent_;  // disjoint; start to end
  double settled_ms_ = 0;
  double settled_until_ms_ = 0;
};

// Collects every stage's periods, from any thread, on one time axis.
class Profiler {
 public:
  // The time from `origin` until now is the start-up.
  Profiler(Clock::time_point origin, std::size_t kept_spans, bool times_device = true);

  // If not, the device's stages are left out, even where they are recorded.
  [[nodiscard]] bool times_device() const { return times_device_; }

  // Forgets all that was recorded. The start-up still counts if nothing was.
  void restart(std::size_t least_kept_spans);

  // Lanes are shown in the order added.
  int add_lane(std::string name);
  // The calling thread's lane, named `role` and numbered when it is first asked for.
  int thread_lane(std::string_view role);

  void record(const Work& work, int lane, Period period);
  // Time that the submitting thread spent in a job, other than in reading.
  void add_driving(Clock::duration length);
  [[nodiscard]] Timings timings() const;  // up to now

 private:
  enum Resource : std::uint8_t { reading, uploading, computing, downloading, writing, resources };
  static Resource resource_of(Stage stage);
  [[nodiscard]] std::string bottleneck(double wall_ms) const;
  [[nodiscard]] double total_ms(Stage stage) const;

  struct StageRecord {
    DurationHistogram all;
    std::map<Pol, DurationHistogram> by_pol;
  };

  Clock::time_point origin_;
  double startup_ms_;
  bool times_device_;
  std::size_t usual_kept_spans_, kept_spans_;
  mutable std::mutex mutex_;
  std::vector<std::string> lanes_;
  std::map<std::pair<std::thread::id, std::string>, int> thread_lanes_;
  std::map<std::string, int, std::less<>> role_counts_;
  std::map<Stage, StageRecord> stages_;
  std::array<BusyTime, resources> busy_;
  BusyTime any_busy_;
  double driving_ms_ = 0;
  std::vector<TimedSpan> spans_;
  std::uint64_t dropped_spans_ = 0;
};

// Times its own lifetime, on the host.
class HostTimer {
 public:
  HostTimer(Profiler& profiler, int lane, Work work)
      : profiler_(profiler), lane_(lane), work_(work) {}
  HostTimer(const HostTimer&) = delete;
  HostTimer& operator=(const HostTimer&) = delete;
  ~HostTimer() { profiler_.record(work_, lane_, {start_, Clock::now() - start_}); }

 private:
  Profiler& profiler_;
  int lane_;
  Work work_;
  TraceRange range_{name_of(work_.stage).data()};
  Clock::time_point start_ = Clock::now();
};

inline double to_ms(Clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace uvflow
