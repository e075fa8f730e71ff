#include "kernels/cpu/line_transforms.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <mutex>

#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"

namespace uvflow::cpu {
namespace {

std::mutex planner_mutex;  // of FFTW's calls, only execution is thread-safe

fftwf_complex* as_fftw(const void* values) {
  return static_cast<fftwf_complex*>(const_cast<void*>(values));
}

}  // namespace

LineTransform::LineTransform(int length, Output output) {
  const Allocation from = allocate_pages(length * sizeof(Complex));
  const Allocation to = allocate_pages(length * sizeof(Complex));
  const std::lock_guard lock(planner_mutex);
  plan_ = output == Output::real
              ? fftwf_plan_dft_c2r_1d(length, as_fftw(from.get()),
                                      reinterpret_cast<float*>(to.get()), FFTW_ESTIMATE)
              : fftwf_plan_dft_1d(length, as_fftw(from.get()), as_fftw(to.get()), FFTW_BACKWARD,
                                  FFTW_ESTIMATE);
  if (plan_ == nullptr) throw Error(fmt::format("FFTW cannot plan a transform of {}", length));
}

LineTransform::~LineTransform() {
  const std::lock_guard lock(planner_mutex);
  fftwf_destroy_plan(plan_);
}

void LineTransform::operator()(const Complex* from, Complex* to) const {
  fftwf_execute_dft(plan_, as_fftw(from), as_fftw(to));
}

void LineTransform::operator()(Complex* destroyed, float* to) const {
  fftwf_execute_dft_c2r(plan_, as_fftw(destroyed), to);
}

std::shared_ptr<const LineTransform> LineTransforms::get(int length, LineTransform::Output output) {
  constexpr std::size_t max_plans = 64;
  if (const auto found = plans_.find({length, output}); found != plans_.end()) return found->second;
  if (plans_.size() == max_plans) plans_.clear();
  ++planned_count_;
  return plans_[{length, output}] = std::make_shared<const LineTransform>(length, output);
}

}  // namespace uvflow::cpu
