#include "api/c_structs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/samples.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow::c {
namespace {

static_assert(UVFLOW_COMPLEX128 == static_cast<int>(Element::complex128));
static_assert(UVFLOW_CUDA == static_cast<int>(DeviceChoice::Kind::cuda));
static_assert(UVFLOW_BRIGGS == static_cast<int>(Weighting::Scheme::briggs));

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

std::vector<double> frequencies_of(const double* first, std::size_t count) {
  if (count == 0) return {};
  return {require(first, "frequencies_hz"), first + within(count, max_list, "the channel count")};
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

CleanMask mask_of(const uvflow_clean_settings& c) {
  CleanMask mask{within(c.mask_width, max_image_side, "the mask's width"),
                 within(c.mask_height, max_image_side, "the mask's height")};
  set_unless_zero(mask.pol_count, within<std::size_t>(c.mask_pols, max_polarisations, "mask_pols"));
  set_unless_zero(mask.frame_count, within<std::size_t>(c.mask_frames, max_list, "mask_frames"));
  mask.allowed.assign(c.mask,
                      c.mask + mask.frame_count * mask.pol_count * mask.height * mask.width);
  return mask;
}

CleanSettings clean_of(const uvflow_clean_settings& c) {
  CleanSettings clean{.threshold_jy = c.threshold_jy, .auto_mask_sigma = c.auto_mask_sigma};
  set_unless_zero(clean.max_iterations, within(c.max_iterations, UINT32_MAX, "max_iterations"));
  set_unless_zero(clean.gain, c.gain);
  set_unless_zero(clean.major_gain, c.major_gain);
  set_unless_zero(clean.auto_threshold_sigma, c.auto_threshold_sigma);
  if (c.auto_threshold_sigma == -1) clean.auto_threshold_sigma = 0;
  if (const Beam beam{c.beam.major_deg, c.beam.minor_deg, c.beam.angle_deg}; beam != Beam{}) {
    clean.beam = beam;
  }
  if (c.mask != nullptr) clean.mask = std::make_shared<CleanMask>(mask_of(c));
  return clean;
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
          .memory_bytes = c.memory_bytes,
          .times_device = c.untimed == 0};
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
  if (c.clean != nullptr) settings.clean = clean_of(sized(c.clean, "clean"));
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
  return {.uvw_m = view_of(c.uvw_m),
          .values = view_of(c.values),
          .weights = view_of(c.weights),
          .frequencies_hz = frequencies_of(c.frequencies_hz, c.frequency_count),
          .correlations = pols_of(c.correlations),
          .convention = convention_of(c.stokes_is_sum != 0)};
}

Images from_c(const uvflow_images* given) {
  const auto& c = sized(given, "images");
  return {view_of(c.dirty), view_of(c.psf), view_of(c.restored), view_of(c.model),
          view_of(c.residual)};
}

MutableView from_c(const uvflow_array* given) { return view_of(*require(given, "values")); }

ModelImage from_c(const uvflow_model* given) {
  const auto& c = sized(given, "model");
  return {view_of(c.pixels_jy), c.pixel_rad, pols_of(c.pols),
          frequencies_of(c.frequencies_hz, c.frequency_count)};
}

Sampling from_c(const uvflow_sampling* given) {
  const auto& c = sized(given, "sampling");
  return {view_of(c.uvw_m), frequencies_of(c.frequencies_hz, c.frequency_count),
          pols_of(c.correlations), convention_of(c.stokes_is_sum != 0)};
}

PredictionSettings from_c(const uvflow_prediction_settings* given) {
  if (given == nullptr) return {};
  const auto& c = sized(given, "settings");
  PredictionSettings settings{.corrects_w = c.ignores_w == 0};
  set_unless_zero(settings.epsilon, c.epsilon);
  return settings;
}

PredictionOptions from_c(const uvflow_prediction_options* given) {
  if (given == nullptr) return {};
  const auto& c = sized(given, "options");
  return {text_of(c.field), c.overwrite != 0, c.subtract != 0};
}

FileOptions from_c(const uvflow_file_options* given) {
  using Paths = std::vector<std::filesystem::path>;
  if (given == nullptr) return {};
  const auto& c = sized(given, "options");
  return {.fields = from_c(c.fields, c.field_count, "a field"),
          .overwrite = c.overwrite != 0,
          .previews = c.previews != 0,
          .data_column = text_of(c.data_column),
          .mask = text_of(c.mask),
          .combine = c.combine != 0,
          .resume = c.resume != 0,
          .reports = {c.report != nullptr ? Paths{c.report} : Paths{}, text_of(c.trace)}};
}

std::vector<std::string> from_c(const char* const* texts, std::size_t count, const char* name) {
  std::vector<std::string> strings(within(count, max_list, "a count of names"));
  for (std::size_t i = 0; i < count; ++i) strings[i] = require(require(texts, name)[i], name);
  return strings;
}

}  // namespace uvflow::c
