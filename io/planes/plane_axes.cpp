#include "io/planes/plane_axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/fits/dates.hpp"
#include "io/planes/axis_cards.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

template <typename Meaning>
using Units = std::map<std::string_view, Meaning>;

// clang-format off
const Units<double> wavelengths_in{
    {"", 1}, {"LAMBDA", 1}, {"LAMBDAS", 1}, {"WAVELENGTH", 1}, {"WAVELENGTHS", 1}, {"WAVELEN", 1},
    {"RAD-1", 1}, {"1/RAD", 1}, {"KLAMBDA", 1e3}, {"KILOLAMBDA", 1e3}, {"MLAMBDA", 1e6},
    {"MEGALAMBDA", 1e6}, {"GLAMBDA", 1e9}, {"GIGALAMBDA", 1e9}};
const Units<double> hertz_in{
    {"", 1}, {"HZ", 1}, {"HERTZ", 1}, {"KHZ", 1e3}, {"MHZ", 1e6}, {"GHZ", 1e9}, {"THZ", 1e12}};
const Units<const char*> time_spellings{
    {"", ""}, {"US", "us"}, {"MS", "ms"}, {"S", "s"}, {"SEC", "s"}, {"SECOND", "s"},
    {"SECONDS", "s"}, {"MIN", "min"}, {"MINUTE", "min"}, {"MINUTES", "min"}, {"H", "h"},
    {"HR", "h"}, {"HOUR", "h"}, {"HOURS", "h"}, {"D", "d"}, {"DAY", "d"}, {"DAYS", "d"},
    {"JD", "d"}, {"MJD", "d"}, {"A", "a"}, {"YR", "yr"}};
// clang-format on

template <typename Meaning>
Meaning look_up_unit(const Units<Meaning>& units, const AxisCards& cards, std::string_view wanted) {
  const auto found = units.find(cards.unit);
  if (found == units.end()) {
    throw Error(fmt::format("CUNIT{} = '{}' is not {}", cards.number, cards.unit, wanted));
  }
  return found->second;
}

UvAxis bare_uv_axis(int size, const AxisCards& cards) {
  if (cards.pixel || cards.step) {
    throw Error(fmt::format("axis {0} has coordinates but no CTYPE{0}: name the axes UU and VV",
                            cards.number));
  }
  return {size, size / 2, 1};
}

std::int64_t whole_origin(double pixel, const AxisCards& cards) {
  constexpr double max_origin = 1e9;
  const double offset_cells = cards.value.value_or(0) / cards.step.value_or(1);
  const double origin = pixel - 1 - offset_cells;
  // CRVAL and CDELT may have passed through single precision.
  const double tolerance = 1e-6 + 2e-7 * std::min(std::abs(offset_cells), 1.0 * max_image_side);
  if (!(std::abs(origin) <= max_origin && std::abs(origin - std::round(origin)) <= tolerance)) {
    throw Error(fmt::format(
        "CRPIX{0} and CRVAL{0} put the uv origin at pixel {1}, which is not a whole cell within "
        "{2:g} of the plane",
        cards.number, origin + 1, max_origin));
  }
  return std::llround(origin);
}

UvAxis uv_axis(const ImageAxis& axis, const AxisCards& cards, PlaneForm form) {
  const auto size = static_cast<int>(axis.length);
  if (form == PlaneForm::bare) return bare_uv_axis(size, cards);
  if (axis.type.ends_with("NCP")) {
    throw Error(fmt::format("{} planes are in the NCP frame, which is not supported", axis.type));
  }
  if (!cards.pixel) {
    throw Error(fmt::format("CRPIX{} is missing, so the uv origin is unknown", cards.number));
  }
  const double step =
      cards.step.value_or(0) * look_up_unit(wavelengths_in, cards, "a multiple of wavelengths");
  if (!std::isnormal(step * size)) {
    throw Error(fmt::format("CDELT{} is missing, zero or out of range", cards.number));
  }
  // WSClean writes N / 2.0 + 1 for a centre that lies at floor(N / 2).
  const double pixel = form == PlaneForm::wsclean ? std::floor(*cards.pixel) : *cards.pixel;
  return {size, whole_origin(pixel, cards), step};
}

std::vector<Pol> stokes_axis(const ImageAxis& axis, const AxisCards& cards) {
  if (axis.length > 4) {
    throw Error(fmt::format("the STOKES axis has {} planes, and the limit is 4", axis.length));
  }
  if (!cards.value) {
    throw Error(fmt::format("CRVAL{} is missing, so the polarisations are unknown", cards.number));
  }
  std::vector<Pol> pols;
  for (int i = 0; i < axis.length; ++i) {
    const double code = *cards.value + (i + 1 - cards.pixel.value_or(1)) * cards.step.value_or(1);
    const bool whole = std::abs(code) < 100 && std::abs(code - std::round(code)) < 1e-3;
    const auto pol = whole ? pol_from_code(static_cast<int>(std::lround(code))) : std::nullopt;
    if (!pol) throw Error(fmt::format("{} on the STOKES axis is not a polarisation code", code));
    if (i > 0 && *pol == pols.back()) {
      throw Error(fmt::format("the STOKES axis holds {} twice", name_of(*pol)));
    }
    pols.push_back(*pol);
  }
  return pols;
}

// Empty for an axis of one plane that says nothing about the image.
std::optional<FrameAxis> frame_axis(const FitsReader& fits, const ImageAxis& axis,
                                    AxisCards cards) {
  const auto length = static_cast<std::size_t>(axis.length);
  const bool is_frequency = axis.name() == "FREQ" || axis.name() == "FREQUENCY";
  const bool is_known = is_frequency || axis.name() == "TIME";
  const bool is_linear = !axis.type.ends_with("-LOG") && !axis.type.ends_with("-TAB");
  if (!is_known || !is_linear || !cards.value) {
    if (length == 1 && !axis.type.empty()) return std::nullopt;
    if (is_known || axis.type.empty()) return FrameAxis{AxisKind::unlabelled, length};
    throw Error(fmt::format("axis {} is {}, but only STOKES, FREQ and TIME may follow UU and VV",
                            cards.number, axis.type));
  }
  const double factor = is_frequency ? look_up_unit(hertz_in, cards, "a unit of frequency") : 1;
  const LinearScale scale{*cards.value * factor, cards.pixel.value_or(1),
                          cards.step.value_or(0) * factor};
  if (is_frequency) return FrameAxis{AxisKind::frequency, length, scale, "Hz"};
  if (cards.unit.empty()) cards.unit = fits.keyword("TIMEUNIT");
  return FrameAxis{AxisKind::time, length, scale,
                   look_up_unit(time_spellings, cards, "a unit of time")};
}

// The standard's order of precedence.
std::optional<double> read_time_reference_mjd(const FitsReader& fits) {
  if (const auto day = fits.number("MJDREFI")) return *day + fits.number("MJDREFF").value_or(0);
  if (const auto mjd = fits.number("MJDREF")) return mjd;
  if (const auto jd = fits.number("JDREF")) return *jd - mjd_zero_jd;
  return mjd_of_date(fits.keyword("DATEREF"));
}

void add_frame_axis(const FitsReader& fits, const FrameAxis& axis, PlaneAxes& result) {
  for (const FrameAxis& earlier : result.frames.axes) {
    if (earlier.kind == axis.kind && axis.kind != AxisKind::unlabelled) {
      throw Error(fmt::format("two axes are {}", axis.kind == AxisKind::time ? "TIME" : "FREQ"));
    }
  }
  result.frames.axes.push_back(axis);
  result.frame_count *= axis.length;
  if (axis.kind == AxisKind::time) {
    result.frames.time_reference_mjd = read_time_reference_mjd(fits);
    result.frames.time_system = fits.keyword("TIMESYS");
  }
}

}  // namespace

PlaneAxes read_plane_axes(const FitsReader& fits, const ImageHdu& hdu) {
  const std::vector<AxisCards> cards = read_axis_cards(fits, static_cast<int>(hdu.axes.size()));
  const std::size_t u = hdu.u_axis();
  PlaneAxes result{uv_axis(hdu.axes[u], cards[u], hdu.form),
                   uv_axis(hdu.axes[u + 1], cards[u + 1], hdu.form)};
  for (std::size_t i = hdu.first_outer_axis(); i < hdu.axes.size(); ++i) {
    if (hdu.axes[i].name() == "STOKES") {
      if (!result.pols.empty()) throw Error("two axes are STOKES");
      result.pols = stokes_axis(hdu.axes[i], cards[i]);
      result.pol_stride = result.frame_count;
    } else if (const auto axis = frame_axis(fits, hdu.axes[i], cards[i])) {
      add_frame_axis(fits, *axis, result);
    }
  }
  if (result.pols.empty()) result.pols = {hdu.form == PlaneForm::bare ? Pol::none : Pol::I};
  return result;
}

}  // namespace uvflow
