#include "api/array_sink.hpp"

#include <algorithm>

#include "api/inputs.hpp"

namespace uvflow {
namespace {

ImageMemory memory_of(const MutableView& view, std::string_view name, const Axes& shape,
                      Element element, Locator& locator) {
  check_shape(view, name, shape);
  const Array array = locator.output(view, name);
  check_packed(array, element);
  return {static_cast<float*>(view.data), array.space};
}

}  // namespace

ArraySink::ArraySink(const Images& images, const ImageSettings& settings, const Axes& shape,
                     Locator& locator)
    : kernels_on_host_(locator.is_on_host()) {
  const auto add = [&](Product product, const MutableView& view, std::string_view name,
                       bool is_needed) {
    if (!is_needed && !view.is_present()) return;
    if (product >= Product::restored && !settings.clean) {
      throw Error(std::string(name) + ": only CLEAN makes it, and the settings have no `clean`");
    }
    arrays_[product] = memory_of(view, name, shape, Element::float32, locator);
  };
  add(Product::dirty, images.dirty, "dirty", !settings.clean);
  add(Product::psf, images.psf, "psf", settings.psf);
  add(Product::restored, images.restored, "restored", settings.clean.has_value());
  add(Product::model, images.model, "model", false);
  add(Product::residual, images.residual, "residual", false);
}

ArraySink::ArraySink(const MutableView& visibilities, const Axes& shape, Locator& locator)
    : arrays_{{Product::visibilities,
               memory_of(visibilities, "values", shape, Element::complex64, locator)}},
      kernels_on_host_(locator.is_on_host()) {}

bool ArraySink::is_in_place() const {
  return std::all_of(arrays_.begin(), arrays_.end(),
                     [&](const auto& entry) { return memory(entry.first).has_value(); });
}

Result ArraySink::complete(JobResult result) {
  if (arrays_.contains(Product::visibilities)) result.shape = {};
  std::stable_sort(result.cleaning.begin(), result.cleaning.end(),
                   [](const CleanOutcome& a, const CleanOutcome& b) { return a.frame < b.frame; });
  return {std::move(result), std::move(weight_sums_), std::move(beams_)};
}

std::optional<ImageMemory> ArraySink::memory(Product product) const {
  const auto array = arrays_.find(product);
  if (array == arrays_.end()) return {};
  if (array->second.space == MemorySpace::pageable && !kernels_on_host_) return {};
  return array->second;
}

void ArraySink::write(const ImageBatch& batch) {
  const std::size_t pixels = shape_.pixel_count();
  const std::size_t planes = shape_.frame_count * shape_.pols.size();
  const bool is_copied = !batch.pixels.empty() && arrays_.contains(batch.product);
  if (!batch.weight_sums.empty()) weight_sums_.resize(planes);
  if (!batch.beams.empty()) beams_.resize(planes);
  for (std::size_t i = 0; i < batch.frame_count; ++i) {
    const std::size_t plane = (batch.first_frame + i) * shape_.pols.size() + batch.pol_index;
    if (!batch.weight_sums.empty()) weight_sums_[plane] = batch.weight_sums[i];
    if (!batch.beams.empty()) beams_[plane] = batch.beams[i];
    if (!is_copied) continue;
    std::copy_n(&batch.pixels[i * pixels], pixels,
                arrays_.at(batch.product).pixels + plane * pixels);
  }
}

}  // namespace uvflow
