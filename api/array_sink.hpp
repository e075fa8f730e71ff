#pragma once

#include <map>

#include "api/array.hpp"
#include "pipeline/sink.hpp"
#include "uvflow/arrays.hpp"

namespace uvflow {

// Puts images in the caller's arrays: directly, unless a GPU made them and the memory is pageable.
class ArraySink final : public ImageSink {
 public:
  // Throws Error unless the arrays can hold images of this shape.
  ArraySink(const Images& images, bool with_psf, const Axes& shape, Locator& locator);

  [[nodiscard]] bool is_in_place() const;
  std::vector<double> take_weight_sums() { return std::move(weight_sums_); }

  [[nodiscard]] std::optional<ImageMemory> memory(Product product) const override;
  void begin(const CubeShape& shape) override { shape_ = shape; }
  void write(const ImageBatch& batch) override;
  void finish() override {}

 private:
  std::map<Product, ImageMemory> arrays_;
  bool kernels_on_host_;
  CubeShape shape_;
  std::vector<double> weight_sums_;
};

}  // namespace uvflow
