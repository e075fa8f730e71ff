// One-dimensional FFTW transforms. Threads and memory traffic are handled by their callers, which
// beats FFTW's own two-dimensional plans unless those are measured, and measuring takes seconds.
#pragma once

#include <map>
#include <memory>

#include "kernels/portable.hpp"

struct fftwf_plan_s;

namespace uvflow::cpu {

// Unnormalised, from one 64-byte aligned array to another. Safe from several threads.
class LineTransform {
 public:
  // Backward and to_real have exp(+i).
  enum class Kind : std::uint8_t { backward, forward, to_real, from_real };

  LineTransform(int length, Kind kind);
  LineTransform(const LineTransform&) = delete;
  LineTransform& operator=(const LineTransform&) = delete;
  ~LineTransform();

  // Real values are packed two to a Complex. Only to_real changes its input.
  void operator()(Complex* from, Complex* to) const;

 private:
  Kind kind_;
  fftwf_plan_s* plan_;
};

// Keeps the transforms planned lately.
class LineTransforms {
 public:
  std::shared_ptr<const LineTransform> get(int length, LineTransform::Kind kind);
  [[nodiscard]] std::size_t planned_count() const { return planned_count_; }

 private:
  std::map<std::pair<int, LineTransform::Kind>, std::shared_ptr<const LineTransform>> plans_;
  std::size_t planned_count_ = 0;
};

}  // namespace uvflow::cpu
