#include "kernels/cuda/stream.hpp"

#include <fmt/format.h>

#include "kernels/host_memory.hpp"

namespace uvflow::cuda {

Allocation allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes),
        fmt::format("allocating {} on the GPU", format_memory(bytes)).c_str());
  return {static_cast<std::byte*>(memory), [](std::byte* pointer) { cudaFree(pointer); }};
}

Stream::Stream(int multiprocessors) : multiprocessors_(multiprocessors) {
  check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "creating a stream");
}

Stream::~Stream() {
  destroy_plans();
  cudaStreamDestroy(handle_);
}

bool Stream::rehearse(const std::function<void()>& work) {
  rehearsing_ = true;
  prepared_something_ = false;
  try {
    work();
  } catch (...) {
    rehearsing_ = false;
    throw;
  }
  rehearsing_ = false;
  return prepared_something_;
}

bool Stream::is_first_use(const void* key) {
  const bool first = loaded_.insert(key).second;
  prepared_something_ |= first;
  return first;
}

void Stream::launch_untyped(const void* kernel, dim3 blocks, dim3 threads, void** arguments) {
  if (!rehearsing_) {
    check(cudaLaunchKernel(kernel, blocks, threads, arguments, 0, handle_), "launching a kernel");
  } else if (is_first_use(kernel)) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  }
}

void Stream::clear(std::span<std::byte> bytes) {
  if (!rehearsing_)
    check(cudaMemsetAsync(bytes.data(), 0, bytes.size(), handle_), "clearing memory");
}

void Stream::transform(const RealTransform& op) {
  const bool in_place = op.images == nullptr;
  const long long pitch = in_place ? 2LL * op.pitch : op.image_pitch;
  const long long stride = in_place ? pitch * op.height : op.image_stride;
  const cufftHandle plan =
      ready_plan({op.width, op.height, op.pitch, op.frame_count, op.forward, pitch, stride});
  if (rehearsing_) return;
  auto* complex = reinterpret_cast<cufftComplex*>(op.half_planes);
  auto* real = in_place ? reinterpret_cast<cufftReal*>(op.half_planes) : op.images;
  check(op.forward ? cufftExecR2C(plan, real, complex) : cufftExecC2R(plan, complex, real),
        "transforming half planes");
}

void Stream::transform_lines(Complex* lines, int length, std::size_t count) {
  const cufftHandle plan = ready_plan({length, 0, length, static_cast<long long>(count)});
  if (rehearsing_) return;
  auto* values = reinterpret_cast<cufftComplex*>(lines);
  check(cufftExecC2C(plan, values, values, CUFFT_INVERSE), "transforming w layers");
}

std::byte* Stream::scratch(std::size_t bytes) {
  if (bytes > scratch_bytes_) {
    if (scratch_) check(cudaStreamSynchronize(handle_), "waiting for a stream");
    scratch_.reset();
    scratch_bytes_ = 0;
    scratch_ = allocate_on_device(bytes);
    scratch_bytes_ = bytes;
    prepared_something_ = true;
  }
  return scratch_.get();
}

cufftHandle Stream::ready_plan(const PlanKey& key) {
  constexpr std::size_t max_plans = 32;
  auto found = plans_.find(key);
  if (found == plans_.end()) {
    if (plans_.size() == max_plans) destroy_plans();
    found = plans_.emplace(key, make_plan(key)).first;
    prepared_something_ = true;
  }
  const Plan& plan = found->second;
  if (plan.work_bytes > 0) {
    check(cufftSetWorkArea(plan.handle, scratch(plan.work_bytes)), "setting a work area");
  }
  return plan.handle;
}

Stream::Plan Stream::make_plan(const PlanKey& key) {
  Plan plan{};
  check(cufftCreate(&plan.handle), "creating a plan");
  cufftResult status = cufftSetAutoAllocation(plan.handle, 0);
  if (status == CUFFT_SUCCESS && key.height == 0) {
    long long length = key.width;
    status = cufftMakePlanMany64(plan.handle, 1, &length, nullptr, 1, length, nullptr, 1, length,
                                 CUFFT_C2C, key.count, &plan.work_bytes);
  } else if (status == CUFFT_SUCCESS) {
    std::array sizes{key.height, key.width};
    std::array from{key.height, key.pitch};
    std::array to{key.height, key.real_pitch};
    long long from_stride = key.height * key.pitch;
    long long to_stride = key.real_stride;
    if (key.forward) {
      std::swap(from, to);
      std::swap(from_stride, to_stride);
    }
    // A transform of one row has a lower rank.
    const int skipped = key.height == 1 ? 1 : 0;
    status = cufftMakePlanMany64(plan.handle, 2 - skipped, &sizes.at(skipped), &from.at(skipped), 1,
                                 from_stride, &to.at(skipped), 1, to_stride,
                                 key.forward ? CUFFT_R2C : CUFFT_C2R, key.count, &plan.work_bytes);
  }
  if (status == CUFFT_SUCCESS) status = cufftSetStream(plan.handle, handle_);
  if (status != CUFFT_SUCCESS) cufftDestroy(plan.handle);
  check(status, "planning a transform");
  return plan;
}

void Stream::destroy_plans() noexcept {
  cudaStreamSynchronize(handle_);
  for (const auto& [key, plan] : plans_) cufftDestroy(plan.handle);
  plans_.clear();
}

}  // namespace uvflow::cuda
