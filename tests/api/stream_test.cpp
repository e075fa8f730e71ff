// A caller with a CUDA runtime, streams and memory of its own.

#include <cuda_runtime_api.h>

#include <future>
#include <thread>

#include "tests/api/fixture.hpp"

namespace uvflow::test {
namespace {

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

enum class Space { device, pinned, managed };

class Streams : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (!imager) return;
    EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  void TearDown() override {
    imager.reset();
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  template <typename T>
  T* allocate(Space space, std::size_t count) {
    void* memory = nullptr;
    const std::size_t bytes = count * sizeof(T);
    EXPECT_CUDA(space == Space::device   ? cudaMalloc(&memory, bytes)
                : space == Space::pinned ? cudaMallocHost(&memory, bytes)
                                         : cudaMallocManaged(&memory, bytes));
    owned_.emplace_back(memory, space == Space::pinned ? cudaFreeHost : cudaFree);
    return static_cast<T*>(memory);
  }

  template <typename T>
  T* copy_to(Space space, const std::vector<T>& values) {
    T* memory = allocate<T>(space, values.size());
    copy(memory, values.data(), values.size());
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    return memory;
  }

  template <typename T>
  void copy(T* to, const T* from, std::size_t count) {
    EXPECT_CUDA(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
  }

  // Calls `enqueue` while the stream is held up ahead of the copy that fills `values`, which start
  // as zeros. Returns what the stream's later work finds in `pixels`.
  std::span<const float> run_behind_gate(Sample* values, const std::vector<Sample>& wanted,
                                         const float* pixels, std::size_t count,
                                         const std::function<JobHandle()>& enqueue) {
    const Sample* source = copy_to(Space::device, wanted);
    float* found = allocate<float>(Space::pinned, count);
    float* relay = allocate<float>(Space::device, count);  // a copy from host to host would block
    enqueue().wait();  // the first call allocates and loads kernels, which may wait for the device

    std::promise<void> gate;
    std::future<void> opened = gate.get_future();
    const auto hold = [](void* future) {
      static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(20));
    };
    EXPECT_CUDA(cudaLaunchHostFunc(stream, hold, &opened));
    copy(values, source, wanted.size());
    JobHandle job = enqueue();
    copy(relay, pixels, count);
    copy(found, relay, count);
    EXPECT_FALSE(job.is_done());
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady) << "the call waited for the stream";
    gate.set_value();
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    job.wait();
    return {found, count};
  }

  cudaStream_t stream = nullptr;

 private:
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> owned_;
};

TEST_P(Streams, OrderPlanesWithoutBlockingTheHost) {
  const std::vector<Sample> cells = random_samples(200, 1);
  for (const Space space : {Space::device, Space::pinned, Space::managed}) {
    for (const Axes& strides : std::vector<Axes>{{10, 1}, {13, 1}, {1, 9}, {20, 2}}) {
      Sample* values = copy_to(space, std::vector<Sample>(cells.size()));
      float* pixels = allocate<float>(space, 90);
      const std::span found = run_behind_gate(values, cells, pixels, 90, [&] {
        return imager->enqueue(Planes{{values, {9, 10}, strides}}, {}, {{pixels, {9, 10}}},
                               CudaStream{stream});
      });
      const auto cell = [&](int u, int v) { return cells[v * strides[0] + u * strides[1]]; };
      EXPECT_LT(plane_error(found, 10, 9, cell), 1e-5) << static_cast<int>(space);
    }
  }
}

// These are transformed straight into their images, which must not spill into each other.
TEST_P(Streams, CentreEvenPlanesOnTheDeviceWithoutAShift) {
  for (const auto& [frames, height, width] : std::vector<std::array<int, 3>>{
           {1, 2, 2}, {3, 6, 10}, {2, 1028, 6}, {1, 1028, 2062}, {1, 2062, 134}, {1, 2048, 2048}}) {
    const std::size_t size = static_cast<std::size_t>(width) * height;
    const std::vector<Sample> cells = random_samples(2 * frames * size, width);
    const Axes shape{frames, 2, height, width};
    Planes planes{.values = {cells.data(), shape}, .correlations = {Pol::I, Pol::Q}};
    std::vector<float> shifted(cells.size()), found(cells.size());
    imager->image(planes, {}, {{shifted.data(), shape}});
    // An odd offset cannot be transformed into, and so is shifted.
    for (const int offset : {0, 1}) {
      float* pixels = allocate<float>(Space::device, cells.size() + offset) + offset;
      imager->image(planes, {}, {{pixels, shape}});
      copy(found.data(), pixels, found.size());
      EXPECT_CUDA(cudaStreamSynchronize(stream));
      const auto is_close = [&](float a, float b) {
        return std::abs(a - b) < 2e-5 * std::sqrt(size);
      };
      EXPECT_TRUE(std::ranges::equal(found, shifted, is_close)) << width << " x " << height;
    }
  }
}

TEST_P(Streams, OrderVisibilitiesWithABoundWithoutBlockingTheHost) {
  Observation data(2);
  data.settings.max_w_wavelengths = data.max_w_wavelengths;
  for (const Space space : {Space::device, Space::pinned}) {
    Visibilities arrays = data.arrays();
    Sample* values = copy_to(space, std::vector<Sample>(data.values.size()));
    arrays.values.data = values;
    arrays.uvw_m.data = copy_to(space, data.uvw_m);
    arrays.weights.data = copy_to(space, data.weights);
    float* pixels = allocate<float>(space, 1200);
    const std::span found = run_behind_gate(values, data.values, pixels, 1200, [&] {
      return imager->enqueue(arrays, data.settings, {{pixels, {30, 40}}}, CudaStream{stream});
    });
    EXPECT_LT(data.error(found), 1e-4);
  }
}

TEST_P(Streams, OrderPredictionAndClean) {
  const TwoPoints sky;
  ImageSettings settings = sky.data.settings;
  settings.clean = {.threshold_jy = 1e-3, .auto_threshold_sigma = 0};
  for (const Space space : {Space::device, Space::pinned, Space::managed}) {
    const float* source = copy_to(Space::device, sky.pixels_jy);
    float* model = copy_to(space, std::vector<float>(1200));
    Sample* values = allocate<Sample>(space, 450);
    float* restored = allocate<float>(space, 1200);
    Sample* found_values = allocate<Sample>(Space::pinned, 450);
    float* found_pixels = allocate<float>(Space::pinned, 1200);
    Visibilities arrays = sky.data.arrays();
    arrays.uvw_m.data = copy_to(space, sky.data.uvw_m);
    arrays.values.data = values;

    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
    EXPECT_CUDA(cudaLaunchHostFunc(stream, dawdle, nullptr));
    copy(model, source, 1200);
    imager->enqueue({{model, {30, 40}}, 1e-3}, {arrays.uvw_m, arrays.frequencies_hz}, {},
                    {values, {150, 3}}, CudaStream{stream});
    copy(found_values, values, 450);
    imager->enqueue(arrays, settings, {.restored = {restored, {30, 40}}}, CudaStream{stream});
    copy(found_pixels, restored, 1200);
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    EXPECT_LT(sky.error(found_values), 2e-3) << static_cast<int>(space);
    EXPECT_NEAR(found_pixels[sky.bright], 2, 0.01) << static_cast<int>(space);
    imager->wait();
  }
}

TEST_P(Streams, AreNotNeededToMixKindsOfMemory) {
  const Observation data(3);
  Visibilities arrays = data.arrays();
  arrays.values.data = copy_to(Space::device, data.values);
  arrays.weights.data = copy_to(Space::pinned, data.weights);
  Canvas canvas({30, 40});
  imager->image(arrays, data.settings, canvas.images());
  EXPECT_LT(data.error(canvas.pixels), 1e-4);
}

TEST_P(Streams, AndMemoryThatCannotServeAreRefused) {
  Sample* values = copy_to(Space::device, random_samples(16, 4));
  const Planes plane{{values, {4, 4}}};
  Canvas canvas({4, 4});
  EXPECT_REFUSED(
      Imager(PipelineSettings{{DeviceChoice::Kind::cpu}}).image(plane, {}, canvas.images()), "CPU");
  EXPECT_REFUSED(imager->image(Planes{{values + 12, {4, 4}, {-4, 1}}}, {}, canvas.images()),
                 "negative");

  cudaGraph_t graph = nullptr;
  EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  EXPECT_REFUSED(imager->image(plane, {}, canvas.images(), CudaStream{stream}), "CUDA graph");
  EXPECT_CUDA(cudaStreamEndCapture(stream, &graph));
  cudaGraphDestroy(graph);
  EXPECT_EQ(imager->image(plane, {}, canvas.images(), CudaStream{stream}).shape.width, 4);
}

TEST_P(Streams, OfAnotherGpuAreRefusedAndItStaysCurrent) {
  int count = 0;
  EXPECT_CUDA(cudaGetDeviceCount(&count));
  if (count < 2) GTEST_SKIP() << "there is only one GPU";
  const Observation data(5);
  Canvas canvas({30, 40});
  EXPECT_CUDA(cudaSetDevice(1));
  imager->image(data.arrays(), data.settings, canvas.images());
  float* elsewhere = allocate<float>(Space::device, 1200);
  EXPECT_REFUSED(imager->image(data.arrays(), data.settings, {{elsewhere, {30, 40}}}), "on cuda:1");
  int current = 0;
  EXPECT_CUDA(cudaGetDevice(&current));
  EXPECT_EQ(current, 1);
  EXPECT_CUDA(cudaSetDevice(0));
}

INSTANTIATE_TEST_SUITE_P(, Streams, testing::Values("cuda"));

}  // namespace
}  // namespace uvflow::test
