#include <fmt/format.h>

#include "api/array_records.hpp"
#include "api/inputs.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

bool has_frames(const Planes& planes) {
  return planes.values.shape.size() == (planes.correlations.empty() ? 3 : 4);
}

void check(const Planes& planes) {
  check_samples(planes.values, planes.weights, planes.correlations);
  const Axes& shape = planes.values.shape;
  const std::size_t rank = shape.size() - (has_frames(planes) ? 1 : 0);
  const auto named = static_cast<std::int64_t>(planes.correlations.size());
  if (named == 0 && rank != 2) {
    refuse_shape("values", shape, "[v, u] or [frames, v, u], unless the correlations are named");
  }
  if (named > 0 && (rank != 3 || shape[shape.size() - 3] != named)) {
    refuse_shape("values", shape, fmt::format("[{0}, v, u] or [frames, {0}, v, u]", named));
  }
  if (std::max(shape[shape.size() - 1], shape[shape.size() - 2]) > max_image_side) {
    refuse_shape("values", shape, fmt::format("at most {} cells a side", max_image_side));
  }
  if (planes.weights.is_present() && planes.weights.shape != shape) {
    refuse_shape("weights", planes.weights.shape, to_string(shape));
  }
  const bool has_no_steps = planes.u_step_wavelengths == 0 && planes.v_step_wavelengths == 0;
  if (!has_no_steps &&
      !(std::isnormal(planes.u_step_wavelengths) && std::isnormal(planes.v_step_wavelengths))) {
    throw Error("the steps in u and v must both be finite and not zero, or both be left out");
  }
}

UvAxis axis_of(std::int64_t size, std::optional<std::int64_t> origin, double step) {
  return {static_cast<int>(size), origin.value_or(size / 2), step != 0 ? step : 1};
}

// One correlation of the array, as [frame][v][u].
Array slice_of(Array array, const Planes& planes, std::size_t correlation) {
  const Axes shape = array.shape;
  const Axes strides = array.stride_bytes;
  const std::size_t v = shape.size() - 2;
  if (!planes.correlations.empty()) array.first += strides[v - 1] * std::int64_t(correlation);
  array.shape = {has_frames(planes) ? shape[0] : 1, shape[v], shape[v + 1]};
  array.stride_bytes = {has_frames(planes) ? strides[0] : 0, strides[v], strides[v + 1]};
  return array;
}

}  // namespace

Axes image_shape(const Planes& planes, const ImageSettings& settings) {
  check(planes);
  validate(settings);
  if (settings !=
      ImageSettings{.pols = settings.pols, .psf = settings.psf, .clean = settings.clean}) {
    throw Error("planes are gridded already, so only the settings `pols`, `psf` and `clean` apply");
  }
  Axes shape = planes.values.shape;
  if (planes.correlations.empty()) {
    if (!settings.pols.empty()) throw Error("the correlations must be named to choose `pols`");
    return shape;
  }
  const std::size_t pols = settings.pols.empty()
                               ? default_plane_polarisations(planes.correlations).size()
                               : settings.pols.size();
  shape[shape.size() - 3] = static_cast<std::int64_t>(pols);
  return shape;
}

PlaneInput input_of(const Planes& planes, Locator& locator) {
  check(planes);
  const Axes& shape = planes.values.shape;
  const Encoding encoding = encoding_of(planes.values.element);
  PlaneInput input{
      .u = axis_of(shape[shape.size() - 1], planes.u_origin, planes.u_step_wavelengths),
      .v = axis_of(shape[shape.size() - 2], planes.v_origin, planes.v_step_wavelengths),
      .has_scale = planes.u_step_wavelengths != 0,
      .frame_count = static_cast<std::size_t>(has_frames(planes) ? shape[0] : 1),
      .real = {0, 0, encoding},
      .imaginary = {0, size_of(encoding.type), encoding},
      .convention = planes.convention};

  std::vector parts{locator.input(planes.values, "values")};
  if (planes.weights.is_present()) {
    parts.push_back(locator.input(planes.weights, "weights"));
    input.weight = Field{1, 0, encoding_of(planes.weights.element)};
  }
  for (const Pol pol : planes.correlations.empty() ? std::vector{Pol::none} : planes.correlations) {
    CorrelationPlanes correlation{pol};
    for (const Array& part : parts) {
      auto [records, strides] =
          records_of(slice_of(part, planes, input.correlations.size()), locator.is_on_host());
      correlation.parts.push_back(std::move(records));
      correlation.strides.push_back({strides[1], strides[0]});
    }
    input.correlations.push_back(std::move(correlation));
  }
  return input;
}

}  // namespace uvflow
