#include "io/cube/cube_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/fits/dates.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

struct Axis {
  std::string_view type;  // empty if unlabelled
  std::uint64_t length = 1;
  LinearScale scale{1, 1, 1};
  std::string_view unit;
};

double within_one_turn(double angle_deg) {
  if (angle_deg >= 0 && angle_deg < 360) return angle_deg;
  return std::fmod(std::fmod(angle_deg, 360) + 360, 360);
}

Axis image_axis(std::string_view type, int length, double centre_deg, double pixel_rad) {
  const int centre_pixel = length / 2 + 1;
  return {type,
          static_cast<std::uint64_t>(length),
          {centre_deg, static_cast<double>(centre_pixel), pixel_rad * 180 / pi},
          "deg"};
}

std::vector<Axis> image_axes(const CubeShape& shape, const std::optional<SkyPosition>& centre) {
  if (shape.pixel_x_rad == 0) {
    return {{"", static_cast<std::uint64_t>(shape.width)},
            {"", static_cast<std::uint64_t>(shape.height)}};
  }
  if (!centre) {
    return {image_axis("XOFFSET", shape.width, 0, -shape.pixel_x_rad),
            image_axis("YOFFSET", shape.height, 0, shape.pixel_y_rad)};
  }
  if (!(std::abs(centre->dec_deg) <= 90)) {
    throw Error(fmt::format("the phase centre's declination, {} degrees, is not on the sky",
                            centre->dec_deg));
  }
  return {image_axis("RA---SIN", shape.width, within_one_turn(centre->ra_deg), -shape.pixel_x_rad),
          image_axis("DEC--SIN", shape.height, centre->dec_deg, shape.pixel_y_rad)};
}

Axis stokes_axis(const std::vector<Pol>& pols) {
  const auto code = [&](std::size_t i) { return static_cast<double>(pols[i]); };
  const double step = pols.size() > 1 ? code(1) - code(0) : std::copysign(1.0, code(0));
  for (std::size_t i = 1; i < pols.size(); ++i) {
    if (code(i) - code(i - 1) != step) {
      throw Error(fmt::format("{} cannot share a FITS STOKES axis", names_of(pols)));
    }
  }
  return {"STOKES", pols.size(), {code(0), 1, step}};
}

Axis frame_axis(const FrameAxis& axis) {
  if (axis.kind == AxisKind::unlabelled) return {"", axis.length};
  return {axis.kind == AxisKind::frequency ? "FREQ" : "TIME", axis.length, axis.scale, axis.unit};
}

std::vector<Axis> cube_axes(const CubeShape& shape, const CubeLayout& layout,
                            const Observation& observation) {
  std::vector<Axis> axes = image_axes(shape, observation.phase_centre);
  if (layout.frequency()) axes.push_back(frame_axis(*layout.frequency()));
  if (shape.pols.at(0) != Pol::none) axes.push_back(stokes_axis(shape.pols));
  for (const FrameAxis& axis : layout.outer_axes()) axes.push_back(frame_axis(axis));
  return axes;
}

// Checkers want cards for every axis or for none, and refuse a step of zero.
void add_axes(HeaderBuilder& header, const std::vector<Axis>& axes) {
  if (std::all_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.type.empty(); })) {
    return;
  }
  int number = 0;
  for (const Axis& axis : axes) {
    const std::string suffix = std::to_string(++number);
    header.add("CTYPE" + suffix, axis.type);
    header.add("CRVAL" + suffix, axis.scale.value);
    header.add("CRPIX" + suffix, axis.scale.pixel);
    if (axis.scale.step != 0) header.add("CDELT" + suffix, axis.scale.step);
    if (!axis.unit.empty()) header.add("CUNIT" + suffix, axis.unit);
  }
}

void add_if_known(HeaderBuilder& header, std::string_view key, const std::string& text) {
  if (!text.empty()) header.add(key, text);
}

void add_sky_frame(HeaderBuilder& header, const Observation& observation) {
  // The default differs at the north pole, where it would turn the image upside down.
  header.add("LONPOLE", 180.0);
  add_if_known(header, "RADESYS", observation.frame);
  const bool has_equinox = observation.frame != "ICRS" && observation.frame != "GAPPT";
  if (has_equinox && observation.equinox) header.add("EQUINOX", *observation.equinox);
}

void add_spectral_frame(HeaderBuilder& header, const Observation& observation) {
  add_if_known(header, "SPECSYS", observation.spectral_frame);
  if (observation.rest_frequency_hz) header.add("RESTFRQ", *observation.rest_frequency_hz, "Hz");
}

// WCSLIB warns of a moment that is given in only one of its two forms.
void add_time_frame(HeaderBuilder& header, const FrameAxes& axes) {
  add_if_known(header, "TIMESYS", axes.time_system);
  if (!axes.time_reference_mjd) return;
  header.add("MJDREF", *axes.time_reference_mjd, "the TIME axis counts from here");
  add_if_known(header, "DATEREF", date_of_mjd(*axes.time_reference_mjd).value_or(""));
}

void add_start(HeaderBuilder& header, const CubeShape& shape, std::string date) {
  if (!shape.intervals_jd.empty()) {
    const Interval& first = shape.intervals_jd.front();
    date = date_of_mjd(first.centre - mjd_zero_jd - first.width / 2).value_or(date);
  }
  if (const auto mjd = mjd_of_date(date)) {
    header.add("DATE-OBS", date);
    header.add("MJD-OBS", *mjd);
  }
}

}  // namespace

HeaderBuilder cube_header(const CubeShape& shape, const CubeLayout& layout,
                          const Observation& observation) {
  const std::vector<Axis> axes = cube_axes(shape, layout, observation);
  const auto has_axis = [&](std::string_view type) {
    return std::any_of(axes.begin(), axes.end(), [&](const Axis& a) { return a.type == type; });
  };
  std::vector<std::uint64_t> lengths(axes.size());
  std::transform(axes.begin(), axes.end(), lengths.begin(), [](const Axis& a) { return a.length; });

  HeaderBuilder header = HeaderBuilder::for_image(lengths);
  header.add("ORIGIN", UVFLOW_CUBE_CREATOR);
  header.add(format_version_key, format_version, "version of uvflow's output format");
  add_axes(header, axes);
  if (has_axis("RA---SIN")) add_sky_frame(header, observation);
  if (has_axis("FREQ")) add_spectral_frame(header, observation);
  if (has_axis("TIME")) add_time_frame(header, layout.frame_axes());
  add_start(header, shape, observation.date);
  add_if_known(header, "OBJECT", observation.object);
  add_if_known(header, "TELESCOP", observation.telescope);
  add_if_known(header, "INSTRUME", observation.instrument);
  add_if_known(header, "OBSERVER", observation.observer);
  if (!layout.evenly_spaced()) {
    header.add_history("Planes are unevenly spaced: the PLANES table has their true values.");
  }
  return header;
}

}  // namespace uvflow
