#include "io/batch/device_check.hpp"

#include <algorithm>

namespace uvflow {
namespace {

class NoSink final : public ImageSink {
  void begin(const CubeShape& /*shape*/) override {}
  void write(const ImageBatch& /*batch*/) override {}
  void finish() override {}
};

}  // namespace

std::string check_device(Imager& imager) {
  const Records zeros{8 * sizeof(float), [](std::uint64_t /*offset*/, std::span<std::byte> bytes) {
                        std::fill(bytes.begin(), bytes.end(), std::byte{0});
                      }};
  const PlaneInput input{.u = {.size = 2},
                         .v = {.size = 2},
                         .has_scale = false,
                         .correlations = {{Pol::I, {zeros}}},
                         .imaginary = {.offset_bytes = sizeof(float)}};
  std::string failure;
  imager.submit(input, {}, {std::make_shared<NoSink>(), [&](const JobResult& result) {
                              failure = result.error;
                            }});
  imager.wait();
  return failure;
}

}  // namespace uvflow
