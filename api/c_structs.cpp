#include "api/c_structs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow::c {
namespace {

static_assert(UVFLOW_COMPLEX128 == static_cast<int>(Element::complex128));
static_assert(UVFLOW_CUDA == static_cast<int>(DeviceChoice::Kind::cuda));
static_assert(UVFLOW_BRIGGS == static_cast<int>(Weighting::Scheme::briggs));
static_assert(UVFLOW_W_STACKED == static_cast<int>(WMethod::stacked));
static_assert(std::extent_v<decltype(uvflow_result::samples), 1> == fate_count);
static_assert(std::extent_v<decltype(uvflow_timings::stages)> >= stage_names.size());

constexpr std::size_t max_struct_bytes = 1 << 16;
constexpr std::int64_t max_list = 1 << 24;

template <typename Number>
Number within(std::int64_t code, Number last, const char* name) {
  if (code < 0 || code > static_cast<std::int64_t>(last)) {
    throw Error(fmt::format("{} cannot be {}", name, code));
  }
  return static_cast<Number>(code);
}

MutableView view_of(const uvflow_array& array) {
  MutableView view(array.data, within(array.element, Element::complex128, "an element type"), {});
  const std::size_t rank = within(array.rank, Axes::max_rank, "a rank");
  const bool is_packed = std::count(array.strides, array.strides + rank, 0) == array.rank;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    view.shape.push_back(array.shape[axis]);
    if (!is_packed) view.strides.push_back(array.strides[axis]);
  }
  return view;
}

std::vector<Pol> pols_of(std::span<const std::int32_t, 4> codes) {
  std::vector<Pol> pols;
  for (const std::int32_t code : codes) {
    if (code == 0) break;
    const std::optional<Pol> pol = pol_from_code(code);
    if (!pol) throw Error(fmt::format("{} is not the code of a polarisation", code));
    pols.push_back(*pol);
  }
  return pols;
}

std::vector<IndexRange> ranges_of(const std::size_t* ends, std::size_t count, const char* name) {
  std::vector<IndexRange> ranges(within(count, max_list, "a count of ranges"));
  for (std::size_t i = 0; i < count; ++i) ranges[i] = {require(ends, name)[2 * i], ends[2 * i + 1]};
  return ranges;
}

template <typename Number>
void set_unless_zero(Number& setting, Number given) {
  if (given != 0) setting = given;
}

StokesConvention convention_of(bool is_sum) {
  return is_sum ? StokesConvention::sum : StokesConvention::mean;
}

}  // namespace

void check_size(const void* given, std::size_t known, const char* name) {
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size < known || size > max_struct_bytes) {
    throw Error(fmt::format("{}: set its `size` to its sizeof, not {}", name, size));
  }
  const auto* bytes = static_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    throw Error(fmt::format("{}: it sets members that uvflow {} lacks", name, library_version()));
  }
}

PipelineSettings from_c(const uvflow_pipeline_settings* given) {
  if (given == nullptr) return {};
  const auto& c = sized(given, "settings");
  return {.device = {within(c.device, DeviceChoice::Kind::cuda, "the device"), c.gpu_index},
          .streams = c.streams,
          .buffers = c.buffers,
          .threads = within(c.threads, INT32_MAX, "the number of threads"),
          .memory_bytes = c.memory_bytes};
}

ImageSettings from_c(const uvflow_settings* given) {
  if (given == nullptr) return {};
  const auto& c = sized(given, "settings");
  ImageSettings settings{
      .pols = pols_of(c.pols),
      .psf = c.psf != 0,
      .width = c.width,
      .height = c.height,
      .pixel_rad = c.pixel_rad,
      .corrects_w = c.ignores_w == 0,
      .weighting = {within(c.weighting, Weighting::Scheme::briggs, "the weighting"), c.robustness},
      .taper_rad = c.taper_rad,
      .uv_wavelengths = {c.min_uv_wavelengths},
      .uv_metres = {c.min_uv_m},
      .channels = ranges_of(c.channel_ranges, c.channel_range_count, "channel_ranges"),
      .times = ranges_of(c.time_ranges, c.time_range_count, "time_ranges")};
  if (c.has_max_w != 0 || c.max_w_wavelengths != 0)
    settings.max_w_wavelengths = c.max_w_wavelengths;
  set_unless_zero(settings.epsilon, c.epsilon);
  set_unless_zero(settings.uv_wavelengths.max, c.max_uv_wavelengths);
  set_unless_zero(settings.uv_metres.max, c.max_uv_m);
  set_unless_zero(settings.channels_out, c.channels_out);
  set_unless_zero(settings.intervals_out, c.intervals_out);
  return settings;
}

Planes from_c(const uvflow_planes* given) {
  const auto& c = sized(given, "planes");
  Planes planes{.values = view_of(c.values),
                .weights = view_of(c.weights),
                .correlations = pols_of(c.correlations),
                .convention = convention_of(c.stokes_is_sum != 0),
                .u_step_wavelengths = c.u_step_wavelengths,
                .v_step_wavelengths = c.v_step_wavelengths};
  if (c.has_origin != 0 || c.u_origin != 0 || c.v_origin != 0) {
    planes.u_origin = c.u_origin;
    planes.v_origin = c.v_origin;
  }
  return planes;
}

Visibilities from_c(const uvflow_visibilities* given) {
  const auto& c = sized(given, "visibilities");
  const double* first = require(c.frequencies_hz, "frequencies_hz");
  const View values = view_of(c.values);
  return {.uvw_m = view_of(c.uvw_m),
          .values = values,
          .weights = view_of(c.weights),
          .frequencies_hz = {first, first + within(values.shape[1], max_list, "the channel count")},
          .correlations = pols_of(c.correlations),
          .convention = convention_of(c.stokes_is_sum != 0)};
}

Images from_c(const uvflow_images* given) {
  const auto& c = sized(given, "images");
  return {view_of(c.dirty), view_of(c.psf)};
}

FileOptions from_c(const uvflow_file_options* given) {
  if (given == nullptr) return {};
  const auto& c = sized(given, "options");
  return {from_c(c.fields, c.field_count, "a field"), c.overwrite != 0, c.previews != 0};
}

std::vector<std::string> from_c(const char* const* texts, std::size_t count, const char* name) {
  std::vector<std::string> strings(within(count, max_list, "a count of names"));
  for (std::size_t i = 0; i < count; ++i) strings[i] = require(require(texts, name)[i], name);
  return strings;
}

uvflow_array to_c(const View& view) {
  uvflow_array array{const_cast<void*>(view.data), static_cast<std::int32_t>(view.element),
                     static_cast<std::int32_t>(view.shape.size())};
  std::copy(view.shape.begin(), view.shape.end(), array.shape);
  return array;
}

void store(const std::vector<Pol>& pols, std::span<std::int32_t, 4> codes) {
  for (std::size_t i = 0; i < codes.size(); ++i) {
    codes[i] = i < pols.size() ? static_cast<std::int32_t>(pols[i]) : 0;
  }
}

void store(const Result& result, uvflow_result& to) {
  const GriddingChoice plan = result.gridding.value_or(GriddingChoice{.w_terms = 0});
  to = {.size = to.size,
        .width = result.shape.width,
        .height = result.shape.height,
        .pixel_x_rad = result.shape.pixel_x_rad,
        .pixel_y_rad = result.shape.pixel_y_rad,
        .frame_count = result.shape.frame_count,
        .non_finite_cells = result.non_finite_cells,
        .support = plan.support,
        .grid_width = plan.grid_width,
        .grid_height = plan.grid_height,
        .w_method = static_cast<std::int32_t>(plan.w_method),
        .w_terms = plan.w_terms,
        .expected_error = plan.expected_error,
        .weight_sums = to.weight_sums,
        .weight_sum_capacity = to.weight_sum_capacity};
  store(result.shape.pols, to.pols);
  for (std::size_t pol = 0; pol < result.samples.size(); ++pol) {
    std::copy_n(result.samples[pol].counts.begin(), fate_count, to.samples[pol]);
  }
  if (to.weight_sums == nullptr) return;
  std::copy_n(result.weight_sums.begin(),
              std::min(result.weight_sums.size(), to.weight_sum_capacity), to.weight_sums);
}

void store(const Timings& timings, uvflow_timings& to) {
  to = {to.size, timings.startup_ms, timings.wall_ms, timings.overlap};
  timings.bottleneck.copy(to.bottleneck, sizeof to.bottleneck - 1);
  for (const StageTiming& timing : timings.stages) {
    const StageFigures& figures = timing.figures;
    to.stages[to.stage_count++] = {name_of(timing.stage).data(),
                                   figures.count,
                                   figures.bytes,
                                   figures.total_ms,
                                   figures.median_ms,
                                   figures.p95_ms};
  }
}

}  // namespace uvflow::c
