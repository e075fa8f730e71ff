// From a task to the images that it stands for: opened, named, and checked against what exists.
#pragma once

#include <variant>

#include "io/batch/batch.hpp"
#include "io/batch/dispatcher.hpp"

namespace uvflow {

using JobInput = std::variant<PlaneInput, VisibilityInput>;

// The frames of a cube that one of several workers images.
struct Slice {
  Share share;
  Range frames;
  std::size_t whole_frame_count = 1;
  std::vector<Interval> whole_channels_hz, whole_intervals_jd;
};

// One image, from its input's opening until it is reported.
struct Job {
  JobId id;
  InputOutcome outcome;  // has an error, or is skipped, if there is nothing to image
  ImageSettings settings;
  CubeOutput cube;
  std::map<Product, std::filesystem::path> previews;  // those to be written
  std::string input_stamp;
  std::optional<Slice> slice;  // empty if the job is all of its cube
};

// The input is apart so that its files can close while the job is still being written.
struct OpenedJob {
  Job job;
  JobInput input;
  std::shared_ptr<void> read_ahead;  // holds the input's data, if they are in memory already
};

struct JobContext {
  std::span<const BatchInput> inputs;
  const BatchSettings& settings;
  Dispatcher& dispatcher;
  ThreadPool& pool;
  Checkpoint checkpoint;
};

// A failure is a job with that error. Fields of which the task has no share are left out.
std::vector<OpenedJob> open_jobs(const Task& task, const JobContext& context);

// Runs `work`, and returns why it failed, if it did.
std::string error_of(const std::function<void()>& work);

}  // namespace uvflow
