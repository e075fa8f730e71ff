// Running jobs in memory, on either back end.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "kernels/backend.hpp"
#include "pipeline/pipeline.hpp"

namespace uvflow::test {

// What a job gave.
struct Images {
  JobResult result;
  bool finished = false;
  std::map<Product, std::vector<float>> pixels;  // [frame][polarisation][y][x]
  std::vector<double> weight_sums;               // [frame][polarisation]
  std::function<void(const ImageBatch&)> before_write = [](const ImageBatch& /*batch*/) {};

  [[nodiscard]] std::span<const float> plane(std::size_t frame, std::size_t pol,
                                             Product product = Product::dirty) const;
};

Destination destination_of(Images& images);

template <typename Input>
Images image(Pipeline& imager, const Input& input, const ImageSettings& settings = {}) {
  Images images;
  imager.submit(input, settings, destination_of(images));
  imager.wait();
  return images;
}

// Records that a function reads from the vector, as from a file. They keep it alive.
Records records_of(std::vector<std::byte> bytes, std::size_t record_bytes);

// Runs a test on "cpu" and on "cuda", and skips whichever is unusable. With UVFLOW_TEST_REQUIRE_GPU
// set, an unusable GPU fails instead.
class OnEachBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] static std::unique_ptr<Backend> open_backend();
  [[nodiscard]] static Pipeline make_imager(const PipelineSettings& settings = {}) {
    return {settings, open_backend()};
  }
};

#define UVFLOW_ON_EACH_BACKEND(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& backend) { return backend.param; })

}  // namespace uvflow::test
