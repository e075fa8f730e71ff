// What the host must know of the rows before it can schedule them: their sources and their times.
#pragma once

#include "kernels/thread_pool.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow {

// One input for each field that has rows, in the order of their ids. Each has just that field's
// rows and the frequency set-ups that they use, with the field's offsets added.
std::vector<VisibilityInput> split_by_field(const VisibilityInput& input, ThreadPool& pool);

// A distinct time, and the range of rows that holds all of its own.
struct TimeStep {
  double jd = 0;
  std::size_t first_row = 0;
  std::size_t end_row = 0;
};

// In order. Times within 0.1 ms count as one, as a Julian date in a double resolves little better.
std::vector<TimeStep> index_times(const VisibilityInput& input, ThreadPool& pool);

}  // namespace uvflow
