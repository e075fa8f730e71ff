#include <fmt/format.h>

#include "api/inputs.hpp"

namespace uvflow {
namespace {

void check_planes(const ModelImage& model) {
  check_names(model.pols, "model's polarisations");
  for (const Pol pol : model.pols) {
    if (pol == Pol::RL || pol == Pol::LR || pol == Pol::XY || pol == Pol::YX) {
      throw Error(
          fmt::format("a model of {} would be complex: give Stokes parameters", name_of(pol)));
    }
  }
  if (!model.frequencies_hz.empty())
    check_frequencies(model.frequencies_hz, "the model's frequencies_hz");
  if (model.pixel_rad == 0) throw Error("the model needs a pixel size");
}

// The height and the width.
std::pair<int, int> sides_of(const Axes& shape) {
  const std::size_t rank = shape.size();
  if (rank < 2 || std::max(shape[rank - 2], shape[rank - 1]) > max_image_side) {
    refuse_shape("pixels_jy", shape, fmt::format("of planes at most {} a side", max_image_side));
  }
  return {shape[rank - 2], shape[rank - 1]};
}

}  // namespace

SkyModel input_of(const ModelImage& model, Locator& locator) {
  check_planes(model);
  const Array pixels = locator.input(model.pixels_jy, "pixels_jy");
  const auto [height, width] = sides_of(pixels.shape);
  Axes shape;
  if (!model.frequencies_hz.empty()) shape.push_back(std::ssize(model.frequencies_hz));
  if (!model.pols.empty()) shape.push_back(std::ssize(model.pols));
  shape.push_back(height);
  shape.push_back(width);
  check_shape(model.pixels_jy, pixels.name, shape);
  check_packed(pixels, Element::float32);

  const std::size_t plane_bytes = sizeof(float) * width * height;
  return {.width = width,
          .height = height,
          .pixel_rad = model.pixel_rad,
          .pols = named_or_stokes_i(model.pols),
          .frequencies_hz = model.frequencies_hz,
          .planes = {.record_bytes = plane_bytes,
                     .memory = pixels.first,
                     .memory_stride_bytes = plane_bytes,
                     .space = pixels.space}};
}

}  // namespace uvflow
