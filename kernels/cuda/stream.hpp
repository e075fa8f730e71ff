#pragma once

#include <array>
#include <map>
#include <set>

#include "kernels/backend.hpp"
#include "kernels/cuda/check.hpp"

namespace uvflow::cuda {

Allocation allocate_on_device(std::size_t bytes);

// A non-blocking stream, with the cuFFT plans and scratch memory that only it may use.
//
// Each operation's code runs twice: in rehearsal, when it plans, allocates and loads its kernels
// but launches nothing, and then for real.
class Stream {
 public:
  explicit Stream(int multiprocessors);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] cudaStream_t handle() const { return handle_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  // Returns whether `work` found anything to prepare.
  bool rehearse(const std::function<void()>& work);
  [[nodiscard]] bool rehearsing() const { return rehearsing_; }
  // True once for each key: the time to load the code that it stands for.
  bool is_first_use(const void* key);

  template <typename... Parameters>
  void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
              std::type_identity_t<Parameters>... arguments) {
    std::array<void*, sizeof...(Parameters)> pointers{&arguments...};
    launch_untyped(reinterpret_cast<const void*>(kernel), blocks, threads, pointers.data());
  }

  void clear(std::span<std::byte> bytes);
  void transform(const RealTransform& op);
  // In place and unnormalised, with exp(+i).
  void transform_lines(Complex* lines, int length, std::size_t count);

  // Valid until the next call, and only for work on this stream.
  std::byte* scratch(std::size_t bytes);

 private:
  struct PlanKey {
    long long width, height, pitch, count;  // a height of zero means complex lines
    bool forward = false;
    long long real_pitch = 0, real_stride = 0;
    auto operator<=>(const PlanKey&) const = default;
  };
  struct Plan {
    cufftHandle handle;
    std::size_t work_bytes;
  };

  void launch_untyped(const void* kernel, dim3 blocks, dim3 threads, void** arguments);
  cufftHandle ready_plan(const PlanKey& key);
  Plan make_plan(const PlanKey& key);
  void destroy_plans() noexcept;

  cudaStream_t handle_ = nullptr;
  int multiprocessors_;
  bool rehearsing_ = false;
  bool prepared_something_ = false;
  std::set<const void*> loaded_;
  std::map<PlanKey, Plan> plans_;
  Allocation scratch_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace uvflow::cuda
