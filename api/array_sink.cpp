#include "api/array_sink.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/inputs.hpp"

namespace uvflow {
namespace {

Axes squeezed(const Axes& shape) {
  Axes kept;
  for (const std::int64_t size : shape) {
    if (size != 1) kept.push_back(size);
  }
  return kept;
}

ImageMemory memory_of(const MutableView& view, std::string_view name, const Axes& shape,
                      Locator& locator) {
  if (view.is_present() && squeezed(view.shape) != squeezed(shape)) {
    refuse_shape(name, view.shape, to_string(shape));
  }
  const Array array = locator.output(view, name);
  if (view.element != Element::float32 || !array.is_packed() ||
      reinterpret_cast<std::uintptr_t>(view.data) % alignof(float) != 0) {
    throw Error(fmt::format("{}: it must be a packed, aligned array of float32", name));
  }
  return {static_cast<float*>(view.data), array.space};
}

}  // namespace

ArraySink::ArraySink(const Images& images, bool with_psf, const Axes& shape, Locator& locator)
    : kernels_on_host_(locator.is_on_host()) {
  arrays_[Product::dirty] = memory_of(images.dirty, "dirty", shape, locator);
  if (with_psf) arrays_[Product::psf] = memory_of(images.psf, "psf", shape, locator);
}

bool ArraySink::is_in_place() const {
  return std::all_of(arrays_.begin(), arrays_.end(),
                     [&](const auto& entry) { return memory(entry.first).has_value(); });
}

std::optional<ImageMemory> ArraySink::memory(Product product) const {
  const ImageMemory& array = arrays_.at(product);
  if (array.space == MemorySpace::pageable && !kernels_on_host_) return {};
  return array;
}

void ArraySink::write(const ImageBatch& batch) {
  const std::size_t pixels = shape_.pixel_count();
  if (!batch.weight_sums.empty()) weight_sums_.resize(shape_.frame_count * shape_.pols.size());
  for (std::size_t i = 0; i < batch.frame_count; ++i) {
    const std::size_t plane = (batch.first_frame + i) * shape_.pols.size() + batch.pol_index;
    if (!batch.weight_sums.empty()) weight_sums_[plane] = batch.weight_sums[i];
    if (batch.pixels.empty()) continue;
    std::copy_n(&batch.pixels[i * pixels], pixels,
                arrays_.at(batch.product).pixels + plane * pixels);
  }
}

}  // namespace uvflow
