// What the workers of a batch share, whether they are threads or MPI ranks.
#pragma once

#include "io/batch/inputs.hpp"
#include "io/cube/fits_cube_sink.hpp"
#include "io/report/run_report.hpp"
#include "pipeline/frame_map.hpp"

namespace uvflow {

// Which of several equal parts.
struct Share {
  std::size_t index = 0;
  std::size_t count = 1;
};

// An input to image or, where workers outnumber inputs, a share of its planes.
struct Task {
  std::size_t input = 0;
  Share share;
};

// An input and one of its fields.
using JobId = std::pair<std::size_t, std::size_t>;

// What became of one worker's planes of a cube.
struct CubePart {
  Range frames;
  JobResult result;  // with the shape of the whole cube
  CubeTally tally;
};

// Safe from any thread.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  // `held` counts the tasks that the worker has taken and not started. It gets no more to hold if
  // others could then run out.
  virtual std::optional<Task> take(std::size_t held) = 0;
  virtual void give_back(Task task) = 0;
  [[nodiscard]] virtual bool is_stopping() = 0;
  // By a fraction of an input, or several.
  virtual void advance(double inputs) = 0;

  // The path of an output. Throws Error if it is another job's or an input's.
  virtual std::filesystem::path claim(JobId job, std::string field, std::string suffix) = 0;
  // The hidden file that all the parts of a job write that output to.
  virtual std::filesystem::path share_file(JobId job, std::filesystem::path output) = 0;
  // Returns every part to whoever brings the last of them, and nothing to the others.
  virtual std::vector<CubePart> gather(JobId job, CubePart part, std::size_t count) = 0;

  // Whether the report has room for one more, which is then expected.
  virtual bool wants_preview() = 0;
  virtual void conclude(JobId job, InputOutcome outcome, std::vector<Preview> previews) = 0;
  // A worker's last call, with its device and timings.
  virtual void retire(std::size_t worker, RunReport report) = 0;
};

}  // namespace uvflow
