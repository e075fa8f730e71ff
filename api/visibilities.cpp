#include <fmt/format.h>

#include <algorithm>

#include "api/array_records.hpp"
#include "api/inputs.hpp"
#include "pipeline/frame_map.hpp"

namespace uvflow {
namespace {

constexpr std::size_t max_channels = std::size_t{1} << 24;

bool broadcasts_to(const Axes& shape, const Axes& full) {
  return shape.size() <= full.size() &&
         std::equal(shape.begin(), shape.end(), full.begin(),
                    [](std::int64_t size, std::int64_t all) { return size == all || size == 1; });
}

void check(const Visibilities& data) {
  check_samples(data.values, data.weights, data.correlations);
  const std::vector<double>& frequencies = data.frequencies_hz;
  if (frequencies.empty() || frequencies.size() > max_channels ||
      !std::all_of(frequencies.begin(), frequencies.end(),
                   [](double hz) { return hz > 0 && std::isfinite(hz); })) {
    throw Error(fmt::format("frequencies_hz: there must be 1 to {}, all positive", max_channels));
  }
  const std::int64_t rows = data.values.shape[0];
  Axes wanted{rows, std::ssize(frequencies)};
  if (!data.correlations.empty()) wanted.push_back(std::ssize(data.correlations));
  if (data.values.shape != wanted) {
    refuse_shape("values", data.values.shape,
                 to_string(wanted) + ", by the frequencies and the correlations named");
  }
  if (const Axes three{rows, 3}; data.uvw_m.shape != three) {
    refuse_shape("uvw_m", data.uvw_m.shape, to_string(three));
  }
  if (is_complex(data.uvw_m.element)) throw Error("uvw_m: they must be real");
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

FrequencySetup setup_of(const Visibilities& data) {
  FrequencySetup setup;
  for (const double hz : data.frequencies_hz) setup.channels.push_back({hz});
  return setup;
}

}  // namespace

std::vector<Pol> correlations_of(const Visibilities& visibilities) {
  return visibilities.correlations.empty() ? std::vector{Pol::I} : visibilities.correlations;
}

Axes image_shape(const Visibilities& visibilities, const ImageSettings& settings) {
  check(visibilities);
  validate(settings);
  if (settings.clean) throw Error("`Images` has no room for what CLEAN makes");
  if (settings.width == 0) throw Error("the image needs a width and height: see choose_settings");
  if (visibilities.correlations.empty() && settings.pols.size() > 1) {
    throw Error("the correlations must be named to image several `pols`");
  }
  Axes shape;
  if (settings.channels_out != 1 || settings.intervals_out != 1) {
    ThreadPool unused(1);  // rows without times are not read
    const FrameMap frames({.setups = {setup_of(visibilities)}}, settings, unused);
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
  VisibilityInput input{.row_count = static_cast<std::size_t>(visibilities.values.shape[0]),
                        .correlations = correlations_of(visibilities),
                        .convention = visibilities.convention,
                        .setups = {setup_of(visibilities)}};
  RowLayout& layout = input.layout;
  layout.channels_per_band = static_cast<int>(visibilities.frequencies_hz.size());

  SampleArray uvw = add_part(input, visibilities.uvw_m, "uvw_m", locator);
  uvw.first.encoding.scale = 1 / light_speed_m_s;
  for (Parameter* coordinate : {&layout.u_s, &layout.v_s, &layout.w_s}) {
    *coordinate = {1, {uvw.first}};
    uvw.first.offset_bytes += uvw.channel_stride;
  }
  layout.values = add_part(input, visibilities.values, "values", locator);
  layout.imaginary_offset_bytes = size_of(layout.values.first.encoding.type);
  layout.has_weights = visibilities.weights.is_present();
  if (layout.has_weights)
    layout.weights = add_part(input, visibilities.weights, "weights", locator);
  return input;
}

}  // namespace uvflow
