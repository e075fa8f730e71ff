#include <fmt/format.h>

#include <algorithm>

#include "api/array_records.hpp"
#include "api/inputs.hpp"
#include "pipeline/frame_map.hpp"

namespace uvflow {
namespace {

bool broadcasts_to(const Axes& shape, const Axes& full) {
  return shape.size() <= full.size() &&
         std::equal(shape.begin(), shape.end(), full.begin(),
                    [](std::int64_t size, std::int64_t all) { return size == all || size == 1; });
}

// `Rows` is Visibilities or Sampling.
template <typename Rows>
Axes shape_of_values(const Rows& data, std::int64_t rows) {
  check_frequencies(data.frequencies_hz, "frequencies_hz");
  Axes shape{rows, std::ssize(data.frequencies_hz)};
  if (!data.correlations.empty()) shape.push_back(std::ssize(data.correlations));
  return shape;
}

void check_uvw(const View& uvw_m, std::int64_t rows) {
  if (const Axes three{rows, 3}; uvw_m.shape != three)
    refuse_shape("uvw_m", uvw_m.shape, to_string(three));
  if (is_complex(uvw_m.element)) throw Error("uvw_m: they must be real");
}

void check(const Visibilities& data) {
  check_samples(data.values, data.weights, data.correlations);
  const Axes wanted = shape_of_values(data, data.values.shape[0]);
  if (data.values.shape != wanted) {
    refuse_shape("values", data.values.shape,
                 to_string(wanted) + ", by the frequencies and the correlations named");
  }
  check_uvw(data.uvw_m, wanted[0]);
  if (!broadcasts_to(data.weights.shape, wanted)) {
    refuse_shape("weights", data.weights.shape, to_string(wanted) + ", or the start of that");
  }
}

// Gives the array three axes. One with a single element serves for any index.
Array as_rows(Array array, std::int64_t rows) {
  while (array.shape.size() < 3) {
    array.shape.push_back(1);
    array.stride_bytes.push_back(0);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (array.shape[axis] == 1) array.stride_bytes[axis] = 0;
  }
  array.shape[0] = rows;
  return array;
}

SampleArray add_part(VisibilityInput& input, const View& view, std::string_view name,
                     Locator& locator) {
  const Array array = as_rows(locator.input(view, name), input.row_count);
  auto [records, strides] = records_of(array, locator.is_on_host());
  const Field first{static_cast<int>(input.parts.size()), 0, encoding_of(view.element)};
  input.parts.push_back(std::move(records));
  return {first, array.shape[2] > 1 ? strides[1] : 0, array.shape[1] > 1 ? strides[0] : 0};
}

FrequencySetup setup_of(std::span<const double> frequencies_hz) {
  FrequencySetup setup;
  for (const double hz : frequencies_hz) setup.channels.push_back({hz});
  return setup;
}

// An input that has no values yet.
template <typename Rows>
VisibilityInput rows_of(const Rows& data, Locator& locator) {
  VisibilityInput input{.row_count = static_cast<std::size_t>(data.uvw_m.shape[0]),
                        .correlations = named_or_stokes_i(data.correlations),
                        .convention = data.convention,
                        .setups = {setup_of(data.frequencies_hz)}};
  RowLayout& layout = input.layout;
  layout.channels_per_band = static_cast<int>(data.frequencies_hz.size());
  layout.has_weights = false;

  SampleArray uvw = add_part(input, data.uvw_m, "uvw_m", locator);
  uvw.first.encoding.scale = 1 / light_speed_m_s;
  for (Parameter* coordinate : {&layout.u_s, &layout.v_s, &layout.w_s}) {
    *coordinate = {1, {uvw.first}};
    uvw.first.offset_bytes += uvw.channel_stride;
  }
  return input;
}

}  // namespace

Axes image_shape(const Visibilities& visibilities, const ImageSettings& settings) {
  check(visibilities);
  validate(settings);
  if (settings.width == 0) throw Error("the image needs a width and height: see choose_settings");
  if (visibilities.correlations.empty() && settings.pols.size() > 1) {
    throw Error("the correlations must be named to image several `pols`");
  }
  Axes shape;
  if (settings.channels_out != 1 || settings.intervals_out != 1) {
    ThreadPool unused(1);  // rows without times are not read
    const FrameMap frames({.setups = {setup_of(visibilities.frequencies_hz)}}, settings, unused);
    shape.push_back(static_cast<std::int64_t>(frames.frame_count()));
  }
  if (!visibilities.correlations.empty()) {
    shape.push_back(std::max<std::int64_t>(std::ssize(settings.pols), 1));
  }
  shape.push_back(settings.height);
  shape.push_back(settings.width);
  return shape;
}

VisibilityInput input_of(const Visibilities& visibilities, Locator& locator) {
  check(visibilities);
  VisibilityInput input = rows_of(visibilities, locator);
  RowLayout& layout = input.layout;
  layout.values = add_part(input, visibilities.values, "values", locator);
  layout.imaginary_offset_bytes = size_of(layout.values.first.encoding.type);
  layout.has_weights = visibilities.weights.is_present();
  if (layout.has_weights)
    layout.weights = add_part(input, visibilities.weights, "weights", locator);
  return input;
}

Axes visibility_shape(const Sampling& sampling) {
  packed_bytes(sampling.uvw_m, "uvw_m");
  const std::int64_t rows = sampling.uvw_m.shape[0];
  check_uvw(sampling.uvw_m, rows);
  check_names(sampling.correlations, "correlations");
  return shape_of_values(sampling, rows);
}

VisibilityInput input_of(const Sampling& sampling, Locator& locator) {
  visibility_shape(sampling);
  return rows_of(sampling, locator);
}

}  // namespace uvflow
