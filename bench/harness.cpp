#include "bench/harness.hpp"

#include <random>

#include "kernels/error.hpp"
#include "pipeline/profiler.hpp"

namespace uvflow::bench {
namespace {

class InPlaceSink final : public ImageSink {
 public:
  explicit InPlaceSink(ImageMemory images) : images_(images) {}
  [[nodiscard]] std::optional<ImageMemory> memory(Product /*product*/) const override {
    return images_;
  }
  void begin(const CubeShape& /*shape*/) override {}
  void write(const ImageBatch& /*batch*/) override {}
  void finish() override {}

 private:
  ImageMemory images_;
};

}  // namespace

Arrays::Arrays(const Options& options)
    : backend_(options.pipeline.device.kind == DeviceChoice::Kind::cpu
                   ? open_cpu_backend(available_cores())
                   : open_cuda_backend(options.pipeline.device.index)),
      queue_(backend_->make_queue()) {}

std::vector<float> random_numbers(std::size_t count, std::uint64_t seed) {
  std::vector<float> numbers(count);
  ThreadPool(available_cores()).for_ranges(count, 1 << 20, [&](std::size_t first, std::size_t end) {
    std::mt19937_64 random(seed << 40 | first);
    for (std::size_t i = first; i < end; ++i) numbers[i] = (random() >> 40) * 0x1p-23F - 1;
  });
  return numbers;
}

Measurement measure(const Options& options, ImageMemory images, double units,
                    const std::function<void(Pipeline&, Destination)>& submit) {
  constexpr int warm_ups = 2;
  Pipeline imager(options.pipeline);
  Measurement measurement{imager.device_name()};
  for (int repeat = -warm_ups; repeat < options.repeats; ++repeat) {
    const Clock::time_point start = Clock::now();
    submit(imager, {std::make_shared<InPlaceSink>(images),
                    [&](JobResult result) { measurement.result = std::move(result); }});
    imager.wait();
    if (repeat >= 0) measurement.times_ms.push_back(to_ms(Clock::now() - start) / units);
    if (!measurement.result.error.empty()) throw Error(measurement.result.error);
  }
  measurement.timings = imager.timings();
  measurement.peak_device_bytes = imager.peak_device_bytes();
  return measurement;
}

double sampled_error(std::size_t size, std::size_t count,
                     const std::function<Comparison(std::size_t)>& compare) {
  std::vector<Comparison> comparisons(count);
  ThreadPool(available_cores()).for_ranges(count, 1, [&](std::size_t i, std::size_t /*end*/) {
    comparisons[i] = compare(std::mt19937_64(i)() % size);
  });
  double error = 0;
  double norm = 0;
  for (const auto& [found, exact] : comparisons) {
    error += std::pow(found - exact, 2);
    norm += std::pow(exact, 2);
  }
  return std::sqrt(error / norm);
}

}  // namespace uvflow::bench
