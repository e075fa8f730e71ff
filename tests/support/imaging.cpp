#include "tests/support/imaging.hpp"

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow::test {
namespace {

class MemorySink final : public ImageSink {
 public:
  explicit MemorySink(Images& images) : images_(images) {}

  void begin(const CubeShape& shape) override {
    shape_ = shape;
    const std::size_t planes = shape.frame_count * shape.pols.size();
    constexpr float never_written = -1e30F;
    for (const Product product : shape.products) {
      images_.pixels[product].assign(planes * shape.pixel_count(), never_written);
    }
    images_.weight_sums.assign(planes, -1);
  }

  void write(const ImageBatch& batch) override {
    images_.before_write(batch);
    const std::size_t pixels = shape_.pixel_count();
    for (std::size_t i = 0; i < batch.frame_count; ++i) {
      const std::size_t plane = (batch.first_frame + i) * shape_.pols.size() + batch.pol_index;
      std::copy_n(&batch.pixels[i * pixels], pixels,
                  &images_.pixels[batch.product][plane * pixels]);
      if (!batch.weight_sums.empty()) images_.weight_sums[plane] = batch.weight_sums[i];
    }
  }

  void finish() override { images_.finished = true; }

 private:
  Images& images_;
  CubeShape shape_;
};

}  // namespace

std::span<const float> Images::plane(std::size_t frame, std::size_t pol, Product product) const {
  const std::size_t count = result.shape.pixel_count();
  return std::span(pixels.at(product))
      .subspan((frame * result.shape.pols.size() + pol) * count, count);
}

Destination destination_of(Images& images) {
  return {std::make_shared<MemorySink>(images),
          [&images](JobResult result) { images.result = std::move(result); }};
}

Records records_of(std::vector<std::byte> bytes, std::size_t record_bytes) {
  const auto stored = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return {record_bytes, [stored](std::uint64_t offset, std::span<std::byte> to) {
            if (offset + to.size() > stored->size()) throw Error("read past the end");
            std::copy_n(stored->data() + offset, to.size(), to.data());
          }};
}

void OnEachBackend::SetUp() {
  try {
    std::ignore = open_backend();
  } catch (const DeviceError& error) {
    ASSERT_FALSE(GetParam() == "cuda" && std::getenv("UVFLOW_TEST_REQUIRE_GPU")) << error.what();
    GTEST_SKIP() << error.what();
  }
}

std::unique_ptr<Backend> OnEachBackend::open_backend() {
  return GetParam() == "cpu" ? open_cpu_backend(3) : open_cuda_backend(0);
}

}  // namespace uvflow::test
