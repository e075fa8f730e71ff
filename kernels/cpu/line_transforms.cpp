#include "kernels/cpu/line_transforms.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <mutex>

#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"

namespace uvflow::cpu {
namespace {

std::mutex planner_mutex;  // of FFTW's calls, only execution is thread-safe

fftwf_complex* as_complex(void* values) { return static_cast<fftwf_complex*>(values); }
float* as_real(void* values) { return static_cast<float*>(values); }

fftwf_plan make_plan(int length, LineTransform::Kind kind, void* from, void* to) {
  using Kind = LineTransform::Kind;
  const std::lock_guard lock(planner_mutex);
  if (kind == Kind::to_real)
    return fftwf_plan_dft_c2r_1d(length, as_complex(from), as_real(to), FFTW_ESTIMATE);
  if (kind == Kind::from_real)
    return fftwf_plan_dft_r2c_1d(length, as_real(from), as_complex(to), FFTW_ESTIMATE);
  return fftwf_plan_dft_1d(length, as_complex(from), as_complex(to),
                           kind == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
}

}  // namespace

LineTransform::LineTransform(int length, Kind kind)
    : kind_(kind),
      plan_(make_plan(length, kind, allocate_pages(length * sizeof(Complex)).get(),
                      allocate_pages(length * sizeof(Complex)).get())) {
  if (plan_ == nullptr) throw Error(fmt::format("FFTW cannot plan a transform of {}", length));
}

LineTransform::~LineTransform() {
  const std::lock_guard lock(planner_mutex);
  fftwf_destroy_plan(plan_);
}

void LineTransform::operator()(Complex* from, Complex* to) const {
  if (kind_ == Kind::to_real) return fftwf_execute_dft_c2r(plan_, as_complex(from), as_real(to));
  if (kind_ == Kind::from_real) return fftwf_execute_dft_r2c(plan_, as_real(from), as_complex(to));
  fftwf_execute_dft(plan_, as_complex(from), as_complex(to));
}

std::shared_ptr<const LineTransform> LineTransforms::get(int length, LineTransform::Kind kind) {
  constexpr std::size_t max_plans = 64;
  if (const auto found = plans_.find({length, kind}); found != plans_.end()) return found->second;
  if (plans_.size() == max_plans) plans_.clear();
  ++planned_count_;
  return plans_[{length, kind}] = std::make_shared<const LineTransform>(length, kind);
}

}  // namespace uvflow::cpu
