#include "kernels/backend.hpp"

#include <fmt/format.h>

#include "kernels/cuda/kernels.hpp"
#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow {
namespace cuda {
namespace {

// Readers and writers use events too, and without a scope would start CUDA on the first GPU.
class CudaEvent final : public Event {
 public:
  explicit CudaEvent(EventUse use) {
    const unsigned timing = use == EventUse::timing ? 0 : cudaEventDisableTiming;
    const unsigned sleeping = use == EventUse::long_wait ? cudaEventBlockingSync : 0;
    check(cudaGetDevice(&device_), "finding the current device");
    check(cudaEventCreateWithFlags(&handle_, timing | sleeping), "creating an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(handle_); }

  bool reached() override {
    const DeviceScope scope(device_);
    const cudaError_t status = cudaEventQuery(handle_);
    if (status != cudaErrorNotReady) check(status, "running queued work");
    return status == cudaSuccess;
  }
  void wait() override {
    const DeviceScope scope(device_);
    check(cudaEventSynchronize(handle_), "running queued work");
  }

  [[nodiscard]] cudaEvent_t handle() const { return handle_; }

 private:
  int device_ = 0;
  cudaEvent_t handle_ = nullptr;
};

cudaEvent_t handle_of(Event& event) { return static_cast<CudaEvent&>(event).handle(); }

Clock::duration time_between(Event& start, Event& stop) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, handle_of(start), handle_of(stop)), "reading a timer");
  return std::chrono::round<Clock::duration>(
      std::chrono::duration<double, std::milli>(milliseconds));
}

using cuda::run;

void run(const Copy& op, Stream& stream) {
  if (op.bytes_moved() == 0) return;
  // Its kernel is loaded with a stream's first copy, as loading later could wait for the device.
  if (stream.rehearsing() || can_be_paced(op)) return run_paced(op, stream);
  const std::size_t length = op.first_run.size();
  const bool contiguous = op.count == 1 || (op.from_stride == length && op.to_stride == length);
  check(contiguous ? cudaMemcpyAsync(op.to, op.first_run.data(), length * op.count,
                                     cudaMemcpyDefault, stream.handle())
                   : cudaMemcpy2DAsync(op.to, op.to_stride, op.first_run.data(), op.from_stride,
                                       length, op.count, cudaMemcpyDefault, stream.handle()),
        "copying");
}

void run(const Clear& op, Stream& stream) { stream.clear(op.bytes); }

void run(const RealTransform& op, Stream& stream) { stream.transform(op); }

void run(const HostCall& op, Stream& stream) {
  if (stream.rehearsing()) return;
  const auto call = [](void* owned) {
    std::unique_ptr<HostCall>(static_cast<HostCall*>(owned))->function();
  };
  auto copy = std::make_unique<HostCall>(op);
  check(cudaLaunchHostFunc(stream.handle(), call, copy.get()), "queueing a host call");
  std::ignore = copy.release();
}

class CudaQueue final : public Queue {
 public:
  CudaQueue(int device, int multiprocessors) : device_(device), stream_(multiprocessors) {}

  bool prepare(const Operation& operation) override {
    return stream_.rehearse([&] { enqueue(operation); });
  }
  void enqueue(const Operation& operation) override {
    const DeviceScope scope(device_);
    std::visit([&](const auto& op) { run(op, stream_); }, operation);
  }
  void record(Event& event) override {
    const DeviceScope scope(device_);
    check(cudaEventRecord(handle_of(event), stream_.handle()), "recording an event");
  }
  void wait(Event& event) override {
    const DeviceScope scope(device_);
    check(cudaStreamWaitEvent(stream_.handle(), handle_of(event)), "ordering streams");
  }
  void drain() override { check(cudaStreamSynchronize(stream_.handle()), "running queued work"); }

 private:
  int device_;
  Stream stream_;
};

// Puts events on the host's clock, by way of one whose time the host saw.
class EventClock {
 public:
  EventClock() { renew(); }

  Clock::time_point time_of(Event& event) {
    const std::lock_guard lock(mutex_);
    // Elapsed times are floats, and the two clocks drift, so an anchor must stay recent.
    if (Clock::now() - renewed_ > std::chrono::seconds(1)) renew();
    return anchor_time_ + time_between(*anchor_, event);
  }

 private:
  // Polls briefly instead of waiting: if the stream is held up, the old anchor serves for longer.
  void renew() {
    constexpr auto patience = std::chrono::microseconds(200);
    auto event = std::make_unique<CudaEvent>(EventUse::timing);
    check(cudaEventRecord(event->handle(), idle_.handle()), "recording an event");
    renewed_ = Clock::now();
    while (!event->reached()) {
      if (anchor_ && Clock::now() - renewed_ > patience) return;
    }
    anchor_time_ = Clock::now();
    anchor_ = std::move(event);
  }

  std::mutex mutex_;
  Stream idle_{0};
  std::unique_ptr<CudaEvent> anchor_;
  Clock::time_point anchor_time_, renewed_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : device_(device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "reading the device's properties");
    if (const cudaError_t status = probe_kernels(); status != cudaSuccess) {
      throw DeviceError(fmt::format(
          "this build cannot run on the {} (compute capability {}.{}): {}", properties.name,
          properties.major, properties.minor, cudaGetErrorString(status)));
    }
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the free memory");
    multiprocessors_ = properties.multiProcessorCount;
    info_ = {.name = fmt::format("{} (cuda:{})", properties.name, device),
             .memory_bytes = free_bytes / 10 * 9,
             .transposes_layers = true,
             .longest_column = 1024,
             .clean_candidates = clean_candidates,
             .costs = {.sample = 0.03,
                       .tap = 0,
                       .patch = 0.022,
                       .real_cell = 0.013,
                       .awkward_size = 1.8,
                       .stacked_element = 0.0105,
                       .unnoticed = 1e5}};
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Queue> make_queue() override {
    const DeviceScope scope(device_);
    return std::make_unique<CudaQueue>(device_, multiprocessors_);
  }

  std::unique_ptr<Event> make_event(EventUse use) override {
    const DeviceScope scope(device_);
    return std::make_unique<CudaEvent>(use);
  }

  Allocation allocate(MemorySpace space, std::size_t bytes) override {
    const DeviceScope scope(device_);
    if (space == MemorySpace::device) return allocate_on_device(bytes);
    return space == MemorySpace::pinned ? allocate_pinned(bytes) : allocate_pages(bytes);
  }

  Period period_between(Event& start, Event& stop) override {
    const DeviceScope scope(device_);
    return {clock_.time_of(start), time_between(start, stop)};
  }

  MemorySpace space_of(std::span<const std::byte> bytes) override {
    const DeviceScope scope(device_);
    const MemorySpace first = space_at(&bytes.front());
    if (first == space_at(&bytes.back())) return first;
    throw Error("it runs past the end of its pinned or device memory");
  }

  void record_on(void* stream, Event& event) override {
    const DeviceScope scope(device_);
    const auto handle = static_cast<cudaStream_t>(stream);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t status = cudaStreamIsCapturing(handle, &capture);
    if (status == cudaErrorStreamCaptureImplicit || capture != cudaStreamCaptureStatusNone) {
      cudaGetLastError();
      throw Error("imaging cannot be captured in a CUDA graph");
    }
    if (status == cudaSuccess) status = cudaEventRecord(handle_of(event), handle);
    if (status == cudaErrorInvalidResourceHandle) {
      cudaGetLastError();
      throw Error(fmt::format("the stream is not one of cuda:{}", device_));
    }
    check(status, "following the caller's stream");
  }

  void make_wait(void* stream, Event& event) override {
    const DeviceScope scope(device_);
    check(cudaStreamWaitEvent(static_cast<cudaStream_t>(stream), handle_of(event)),
          "ordering the caller's stream");
  }

 private:
  // Pinned memory counts as such only if kernels can use the host's own address for it.
  [[nodiscard]] MemorySpace space_at(const std::byte* address) const {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, address), "locating an array");
    if (found.type == cudaMemoryTypeUnregistered) return MemorySpace::pageable;
    if (found.type == cudaMemoryTypeHost) {
      return found.devicePointer == address ? MemorySpace::pinned : MemorySpace::pageable;
    }
    if (found.type == cudaMemoryTypeDevice && found.device != device_) {
      throw Error(
          fmt::format("it is on cuda:{}, and the imager on cuda:{}", found.device, device_));
    }
    return MemorySpace::device;
  }

  // Touching huge pages from several threads and then registering them is several times quicker
  // than cudaHostAlloc.
  Allocation allocate_pinned(std::size_t bytes) {
    std::shared_ptr<std::byte> pages = allocate_pages(bytes);
    page_touchers_.for_ranges(bytes, huge_page_bytes, [&](std::size_t first, std::size_t end) {
      constexpr std::size_t smallest_page = 4096;
      for (std::size_t i = first; i < end; i += smallest_page) pages.get()[i] = std::byte{0};
    });
    check(cudaHostRegister(pages.get(), bytes, cudaHostRegisterDefault),
          fmt::format("pinning {} of host memory", format_memory(bytes)).c_str());
    return {pages.get(), [owner = pages](std::byte* pointer) mutable {
              cudaHostUnregister(pointer);
              owner.reset();
            }};
  }

  int device_;
  int multiprocessors_ = 0;
  DeviceInfo info_;
  EventClock clock_;
  ThreadPool page_touchers_{available_cores()};
};

void require_device(int device) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw DeviceError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError(fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                                  driver / 1000, CUDART_VERSION / 1000));
  }
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
  if (device >= count) {
    throw DeviceError(
        fmt::format("there is no cuda:{}; the last GPU is cuda:{}", device, count - 1));
  }
}

}  // namespace
}  // namespace cuda

std::unique_ptr<Backend> open_cuda_backend(int device) {
  cuda::require_device(device);
  const cuda::DeviceScope scope(device);
  return std::make_unique<cuda::CudaBackend>(device);
}

}  // namespace uvflow
