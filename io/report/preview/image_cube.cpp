#include "io/report/preview/image_cube.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/report/units.hpp"
#include "kernels/error.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow::preview {
namespace {

constexpr std::size_t max_polarisations = 4;

std::optional<Beam> read_beam(const FitsReader& fits) {
  const auto angle_rad = [&](const char* key) { return fits.number(key).value_or(0) * degree_rad; };
  const Beam beam{angle_rad("BMAJ"), angle_rad("BMIN"), angle_rad("BPA")};
  if (beam.major_rad <= 0 || beam.minor_rad <= 0) return std::nullopt;
  return beam;
}

}  // namespace

ImageCube::ImageCube(const std::filesystem::path& path) : fits_(open_input(path)) {
  const auto axes = static_cast<int>(fits_.integer("NAXIS").value_or(0));
  if (axes < 2) throw Error("the primary HDU holds no image to preview");
  const std::size_t width = length_of(1);
  const std::size_t height = length_of(2);
  if (std::max(width, height) > max_image_side) {
    throw Error(fmt::format("cannot preview an image over {} pixels a side", max_image_side));
  }
  size_ = {static_cast<int>(width), static_cast<int>(height)};
  // The file holds every plane that it claims, so the strides cannot overflow.
  static_cast<void>(fits_.checked_data_offset());
  std::size_t plane_stride = 1;
  for (int axis = 3; axis <= axes; plane_stride *= length_of(axis++)) add_axis(axis, plane_stride);
  has_extension_ = fits_.move_to(2);
  fits_.move_to(1);
}

void ImageCube::add_axis(int number, std::size_t plane_stride) {
  const std::size_t length = length_of(number);
  if (!is_type(number, "STOKES")) {
    frame_axes_.push_back({number, length, plane_stride, frame_count_});
    frame_count_ *= length;
    return;
  }
  if (length > max_polarisations) {
    throw Error(fmt::format("cannot preview more than {} polarisations", max_polarisations));
  }
  pol_stride_ = plane_stride;
  pols_.clear();
  for (std::size_t index = 0; index < length; ++index) {
    const auto code = static_cast<int>(std::lround(coordinate(number, index)));
    pols_.push_back(pol_from_code(code).value_or(Pol::none));
  }
}

std::size_t ImageCube::length_of(int axis) const {
  const std::int64_t length = fits_.integer(fmt::format("NAXIS{}", axis)).value_or(0);
  if (length < 1) throw Error(fmt::format("no image to preview: axis {} is empty", axis));
  return length;
}

bool ImageCube::is_type(int axis, std::string_view type) const {
  return fits_.keyword(fmt::format("CTYPE{}", axis)).starts_with(type);
}

double ImageCube::step_of(int axis) const {
  return fits_.number(fmt::format("CDELT{}", axis)).value_or(0);
}

double ImageCube::coordinate(int axis, std::size_t index) const {
  const auto card = [&](std::string_view name, double standard) {
    return fits_.number(fmt::format("{}{}", name, axis)).value_or(standard);
  };
  return card("CRVAL", 0) + (static_cast<double>(index) + 1 - card("CRPIX", 0)) * card("CDELT", 1);
}

double ImageCube::pixel_aspect() const {
  return step_of(1) != 0 && step_of(2) != 0 ? std::abs(step_of(1) / step_of(2)) : 1;
}

std::optional<Sky> ImageCube::sky() const {
  // Offsets stand in for RA and Dec where the phase centre is unknown.
  const bool has_sky_axes = (is_type(1, "RA--") && is_type(2, "DEC-")) ||
                            (is_type(1, "XOFFSET") && is_type(2, "YOFFSET"));
  if (!has_sky_axes || step_of(1) == 0 || step_of(2) == 0) return {};
  return Sky{.width_rad = std::abs(step_of(1)) * degree_rad * size_.width,
             .east_is_first = step_of(1) < 0,
             .south_is_first = step_of(2) > 0,
             .beam = read_beam(fits_)};
}

std::size_t ImageCube::middle_frame() const {
  std::size_t frame = 0;
  for (const Axis& axis : frame_axes_) frame += axis.length / 2 * axis.frame_stride;
  return frame;
}

std::string ImageCube::describe_frame(std::size_t frame) const {
  std::string text = fmt::format("{} x {} pixels", size_.width, size_.height);
  for (const Axis& axis : frame_axes_) {
    const std::size_t index = axis.index_in(frame);
    const bool is_frequency = is_type(axis.number, "FREQ");
    if (axis.length > 1) {
      const std::string noun = is_frequency                   ? "channel"
                               : is_type(axis.number, "TIME") ? "interval"
                               : frame_axes_.size() == 1
                                   ? "plane"
                                   : fmt::format("axis {} plane", axis.number);
      text += fmt::format(", {} {} of {}", noun, index + 1, axis.length);
    }
    // An extension may hold the true values of uneven channels, which the cards only approximate.
    const bool cards_are_exact = axis.length == 1 || !has_extension_;
    const std::string unit = fits_.keyword(fmt::format("CUNIT{}", axis.number));
    const bool in_hertz =
        fits_.text(fmt::format("CRVAL{}", axis.number)) && (unit.empty() || unit == "HZ");
    if (is_frequency && cards_are_exact && in_hertz) {
      text += ", " + format_frequency(coordinate(axis.number, index));
    }
  }
  return text;
}

void ImageCube::read_rows(std::size_t frame, std::size_t pol, int first_row,
                          std::span<float> rows) const {
  std::size_t plane = pol * pol_stride_;
  for (const Axis& axis : frame_axes_) plane += axis.index_in(frame) * axis.plane_stride;
  const std::size_t first_pixel = (plane * size_.height + first_row) * size_.width;
  int status = 0;
  int any_blank = 0;
  // A null value of zero lets NaN through as it is, which is also fastest.
  fits_read_img_flt(fits_.handle(), 1, first_pixel + 1, rows.size(), 0, rows.data(), &any_blank,
                    &status);
  check_fits(status, "read the image");
}

}  // namespace uvflow::preview
