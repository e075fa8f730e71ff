#pragma once

#include <map>

#include "api/array.hpp"
#include "pipeline/sink.hpp"
#include "uvflow/arrays.hpp"

namespace uvflow {

// Puts products in the caller's arrays: directly, unless a GPU made them and the memory is
// pageable.
class ArraySink final : public ImageSink {
 public:
  // Each throws Error unless the arrays can hold products of this shape.
  ArraySink(const Images& images, const ImageSettings& settings, const Axes& shape,
            Locator& locator);
  ArraySink(const MutableView& visibilities, const Axes& shape, Locator& locator);

  [[nodiscard]] bool is_in_place() const;
  // Adds what came with the batches.
  Result complete(JobResult result);

  [[nodiscard]] std::optional<ImageMemory> memory(Product product) const override;
  void begin(const CubeShape& shape) override { shape_ = shape; }
  void write(const ImageBatch& batch) override;
  void finish() override {}

 private:
  std::map<Product, ImageMemory> arrays_;  // any other product is dropped
  bool kernels_on_host_;
  CubeShape shape_;
  std::vector<double> weight_sums_;
  std::vector<std::optional<Beam>> beams_;
};

}  // namespace uvflow
