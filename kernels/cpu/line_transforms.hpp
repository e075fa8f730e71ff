// One-dimensional FFTW transforms. Threads and memory traffic are handled by their callers, which
// beats FFTW's own two-dimensional plans unless those are measured, and measuring takes seconds.
#pragma once

#include <map>
#include <memory>

#include "kernels/portable.hpp"

struct fftwf_plan_s;

namespace uvflow::cpu {

// Unnormalised, with exp(+i), from one 64-byte aligned array to another. Safe from several threads.
class LineTransform {
 public:
  enum class Output : std::uint8_t { complex, real };

  LineTransform(int length, Output output);
  LineTransform(const LineTransform&) = delete;
  LineTransform& operator=(const LineTransform&) = delete;
  ~LineTransform();

  void operator()(const Complex* from, Complex* to) const;
  void operator()(Complex* destroyed, float* to) const;

 private:
  fftwf_plan_s* plan_;
};

// Keeps the transforms planned lately.
class LineTransforms {
 public:
  std::shared_ptr<const LineTransform> get(int length, LineTransform::Output output);
  [[nodiscard]] std::size_t planned_count() const { return planned_count_; }

 private:
  std::map<std::pair<int, LineTransform::Output>, std::shared_ptr<const LineTransform>> plans_;
  std::size_t planned_count_ = 0;
};

}  // namespace uvflow::cpu
