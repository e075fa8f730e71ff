// What a run's time was spent on, as data.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/polarisation.hpp"

namespace uvflow {

// In the order that data pass through them.
enum class Stage : std::uint8_t {
  open,  // parsing headers, and inflating gzip
  plan,  // allocating buffers and planning transforms
  read,
  upload,
  decode,
  weight,
  sort,
  grid,
  degrid,
  aggregate,
  fft,
  reproject,
  shift,
  clean,  // minor cycles, and restoring
  download,
  write,
  publish,  // creating an output, writing its header and giving it its name
  preview,
  wait_input,   // for an input buffer to come back
  wait_device,  // for a result that the next pass depends on
  wait_output,  // for an output buffer to be written, or for the last ones to drain
};

inline constexpr std::array<std::string_view, 21> stage_names{
    "open",     "plan",   "read",      "upload",  "decode",     "weight",      "sort",
    "grid",     "degrid", "aggregate", "fft",     "reproject",  "shift",       "clean",
    "download", "write",  "publish",   "preview", "wait_input", "wait_device", "wait_output"};

inline std::string_view name_of(Stage stage) {
  return stage_names.at(static_cast<std::size_t>(stage));
}
inline bool is_waiting(Stage stage) { return stage >= Stage::wait_input; }

struct StageFigures {
  std::uint64_t count = 0;
  double total_ms = 0;
  double median_ms = 0;
  double p95_ms = 0;
  std::uint64_t bytes = 0;  // moved, or for a kernel read plus written; zero where it means nothing

  [[nodiscard]] double gigabytes_per_second() const {
    return total_ms > 0 ? static_cast<double>(bytes) / total_ms * 1e-6 : 0;
  }
};

struct PolarisationTiming {
  Pol pol = Pol::none;
  StageFigures figures;
};

struct StageTiming {
  Stage stage = Stage::read;
  StageFigures figures;
  std::vector<PolarisationTiming> polarisations;  // leaves out work that they share
};

// One execution of a stage. Times count from the start of the run.
struct TimedSpan {
  Stage stage = Stage::read;
  Pol pol = Pol::none;
  int lane = 0;  // into Timings::lanes
  double start_ms = 0;
  double duration_ms = 0;
  std::uint64_t bytes = 0;
};

struct Timings {
  double startup_ms = 0;  // opening the device
  double wall_ms = 0;     // start-up included
  // How many of reading, uploading, computing, downloading and writing ran at once, on average,
  // while any did: 1 for a serial run, at most 5, and 0 if the device was not timed.
  double overlap = 0;
  std::string bottleneck;           // in plain words, such as "reading input (busy 83% of the run)"
  std::vector<StageTiming> stages;  // those that ran, in Stage order

  std::vector<std::string> lanes;  // a stream or a host thread each, in display order
  std::vector<TimedSpan> spans;    // the first ones, as many as the settings keep
  std::uint64_t dropped_spans = 0;
};

}  // namespace uvflow
