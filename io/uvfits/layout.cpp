#include "io/uvfits/layout.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

constexpr std::int64_t compressed_blank = -32767;

Parameter parameter_named(const RowFormat& format, std::string_view name) {
  Parameter parameter;
  for (const NamedField& named : format.parameters) {
    if (named.name != name) continue;
    if (parameter.term_count == Parameter::max_terms) {
      throw Error(
          fmt::format("{} is split over more than {} parameters", name, parameter.term_count));
    }
    parameter.terms[parameter.term_count++] = named.field;
  }
  return parameter;
}

// Writers disagree on NCP: some mean that w points at the pole, and AIPS gives the name to the
// ordinary coordinates of east-west arrays. Nothing in the file says which.
void require_sin_frame(const NamedField& named) {
  std::string_view frame = named.suffix;
  if (frame.starts_with("-L")) frame.remove_prefix(2);
  while (frame.starts_with('-')) frame.remove_prefix(1);
  if (frame.empty() || frame == "SIN") return;
  throw Error(fmt::format("{}{} coordinates are not supported: convert them to the SIN frame",
                          named.name, named.suffix));
}

// UU-L is in wavelengths at the reference frequency, unless its scale already divides by that.
void convert_to_seconds(Parameter& parameter, double reference_hz) {
  if (!(reference_hz > 0)) throw Error("UU-L is in wavelengths, but FREQ has no reference value");
  if (std::abs(parameter.terms[0].encoding.scale * reference_hz - 1) < 0.01) return;
  for (Field& term : std::span(parameter.terms, parameter.term_count)) {
    term.encoding.scale /= reference_hz;
    term.encoding.zero /= reference_hz;
  }
}

Parameter coordinate_named(const RowFormat& format, std::string_view name, double reference_hz) {
  bool in_wavelengths = false;
  for (const NamedField& named : format.parameters) {
    if (named.name != name) continue;
    require_sin_frame(named);
    in_wavelengths |= named.suffix.starts_with("-L");
  }
  Parameter parameter = parameter_named(format, name);
  if (in_wavelengths) convert_to_seconds(parameter, reference_hz);
  return parameter;
}

void place_parameters(const RowFormat& format, double reference_hz, RowLayout& layout) {
  for (const char* name : {"UU", "VV"}) {
    if (!format.has(name)) throw Error(fmt::format("the rows have no {} coordinate", name));
  }
  layout.u_s = coordinate_named(format, "UU", reference_hz);
  layout.v_s = coordinate_named(format, "VV", reference_hz);
  layout.w_s = coordinate_named(format, "WW", reference_hz);
  layout.time_jd = parameter_named(format, "DATE");
  layout.baseline = parameter_named(format, "BASELINE");
  if (format.has("ANTENNA1") && format.has("ANTENNA2")) {
    layout.antenna1 = parameter_named(format, "ANTENNA1");
    layout.antenna2 = parameter_named(format, "ANTENNA2");
  }
  layout.subarray = parameter_named(format, "SUBARRAY");
  layout.source = parameter_named(format, "SOURCE");
  layout.setup = parameter_named(format, "FREQSEL");
}

// The compressed form: pairs of int16 times the row's SCALE, which share the row's WEIGHT. Beside
// samples that have weights, those two parameters are leftovers and mean nothing.
void place_row_weight_and_scale(const RowFormat& format, RowLayout& layout) {
  if (const Parameter weight = parameter_named(format, "WEIGHT"); weight.present()) {
    layout.has_weights = true;
    layout.weights = {.first = weight.terms[0]};
  }
  layout.value_scale = parameter_named(format, "SCALE");
  Encoding& encoding = layout.values.first.encoding;
  if (layout.value_scale.present() && encoding.type == NumberType::int16) {
    encoding.has_blank = true;
    encoding.blank = compressed_blank;
  }
}

}  // namespace

RowLayout layout_of(const RowFormat& format, const Axes& axes) {
  RowLayout layout;
  place_parameters(format, axes.frequency.reference_value, layout);
  layout.band_count = static_cast<int>(axes.band.length);
  layout.channels_per_band = static_cast<int>(axes.frequency.length);
  layout.values = {.first = format.array,
                   .correlation_stride = axes.stokes.stride_bytes,
                   .channel_stride = axes.frequency.stride_bytes,
                   .band_stride = axes.band.stride_bytes};
  layout.imaginary_offset_bytes = axes.complex.stride_bytes;
  if (axes.complex.length == 3) {
    layout.has_weights = true;
    layout.weights = layout.values;
    layout.weights.first.offset_bytes += 2 * axes.complex.stride_bytes;
  } else {
    place_row_weight_and_scale(format, layout);
  }
  return layout;
}

}  // namespace uvflow::uvfits
