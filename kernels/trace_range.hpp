#pragma once

namespace uvflow {

// An NVTX range for Nsight to show. It is nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace uvflow
