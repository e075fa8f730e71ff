#include "io/model/sky_image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/fits/observation_cards.hpp"
#include "io/fits/tile_check.hpp"
#include "io/planes/axis_cards.hpp"
#include "io/planes/image_hdu.hpp"
#include "io/uvfits/axes.hpp"
#include "kernels/error.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {
namespace {

constexpr double degree_rad = pi / 180;
constexpr double max_values = 0x1p31;
constexpr double max_planes = 1e6;

using Factors = std::map<std::string_view, double>;
const Factors degrees_in{{"", 1},
                         {"DEG", 1},
                         {"DEGREE", 1},
                         {"DEGREES", 1},
                         {"ARCMIN", 1 / 60.0},
                         {"ARCSEC", 1 / 3.6e3},
                         {"MAS", 1 / 3.6e6},
                         {"RAD", 1 / degree_rad}};
const Factors hertz_in{{"", 1}, {"HZ", 1}, {"KHZ", 1e3}, {"MHZ", 1e6}, {"GHZ", 1e9}};

double factor_for(const AxisCards& cards, const Factors& factors) {
  if (const auto found = factors.find(cards.unit); found != factors.end()) return found->second;
  throw Error(fmt::format("CUNIT{} = '{}' is not a unit of that axis", cards.number, cards.unit));
}

std::string type_of(const FitsReader& fits, std::size_t number) {
  return fits.keyword(fmt::format("CTYPE{}", number));
}

// Empty unless the current HDU has planes of pixels.
std::vector<LONGLONG> read_lengths(const FitsReader& fits) {
  int type = 0, count = 0, status = 0;
  std::vector<LONGLONG> lengths(max_axes);
  fits_get_hdu_type(fits.handle(), &type, &status);
  if (type != IMAGE_HDU) return {};
  fits_get_img_paramll(fits.handle(), max_axes, nullptr, &count, lengths.data(), &status);
  check_fits(status, "read the image's size");
  if (count > max_axes) throw Error(fmt::format("the image has more than {} axes", max_axes));
  lengths.resize(count);
  return count < 2 || std::ranges::min(lengths) < 1 ? std::vector<LONGLONG>{} : lengths;
}

void require_plain_sin(const FitsReader& fits) {
  const std::string first = type_of(fits, 1), second = type_of(fits, 2);
  if (first != "RA---SIN" || second != "DEC--SIN") {
    throw Error(fmt::format("the axes are '{}' and '{}', but must be RA---SIN and DEC--SIN", first,
                            second));
  }
  for (const auto& [key, usual] : {std::pair{"PV2_1", 0}, {"PV2_2", 0}, {"LONPOLE", 180}}) {
    const double value = fits.number(key).value_or(usual);
    if (std::abs(std::remainder(value - usual, 360)) > 1e-9) {
      throw Error(fmt::format("{} = {} slants or turns the projection, which is not supported", key,
                              value));
    }
  }
}

// `sign` is that of CDELT in uvflow's order.
SkyAxis sky_axis(const FitsReader& fits, int length, const AxisCards& cards, int sign) {
  const double step_rad = cards.step.value_or(0) * factor_for(cards, degrees_in) * degree_rad;
  if (!std::isnormal(step_rad) || !cards.pixel || std::abs(*cards.pixel) > 1e9) {
    throw Error(fmt::format("CDELT{0} or CRPIX{0} is missing or out of range", cards.number));
  }
  double pixel = *cards.pixel;
  // WSClean writes N / 2.0 + 1 for a centre that lies at floor(N / 2).
  if (fits.keyword("ORIGIN") == "WSCLEAN" && pixel == length / 2.0 + 1) pixel = std::floor(pixel);
  return {length, std::abs(step_rad), pixel - 1, step_rad * sign < 0};
}

SkyAxis bare_axis(int length) { return {.length = length, .centre = std::floor(length / 2.0)}; }

SkyPosition centre_of(const AxisCards& ra, const AxisCards& dec) {
  if (!ra.value || !dec.value) throw Error("CRVAL1 or CRVAL2 is missing, so the centre is unknown");
  return {*ra.value * factor_for(ra, degrees_in), *dec.value * factor_for(dec, degrees_in)};
}

std::vector<Interval> linear_channels(std::size_t length, const AxisCards& cards) {
  if (!cards.value || cards.step.value_or(0) == 0) {
    throw Error(fmt::format(
        "CRVAL{0} or CDELT{0} is missing, so the planes' frequencies are unknown", cards.number));
  }
  const double factor = factor_for(cards, hertz_in);
  std::vector<Interval> channels;
  for (std::size_t i = 0; i < length; ++i) {
    const double steps = static_cast<double>(i) + 1 - cards.pixel.value_or(1);
    channels.push_back(
        {(*cards.value + steps * *cards.step) * factor, std::abs(*cards.step) * factor});
  }
  return channels;
}

}  // namespace

bool SkyAxis::has_whole_centre() const { return std::abs(centre - std::round(centre)) < 1e-3; }

std::int64_t SkyAxis::offset_of(int pixel) const {
  return (pixel - std::llround(centre)) * (is_reversed ? -1 : 1);
}

std::int64_t SkyAxis::centred_length() const {
  const std::int64_t first = offset_of(0), last = offset_of(length - 1);
  return length_holding(std::min(first, last), std::max(first, last));
}

std::int64_t length_holding(std::int64_t lowest, std::int64_t highest) {
  return std::max(-2 * lowest, 2 * highest + 1);
}

SkyImage::SkyImage(FitsReader& fits) : fits_(fits) {
  std::vector<LONGLONG> lengths;
  while (fits.move_to(hdu_) && (lengths = read_lengths(fits)).empty()) ++hdu_;
  if (lengths.empty()) throw Error("the file holds no image");
  static_cast<void>(fits.checked_data_offset());
  double planes = 1;
  for (const LONGLONG length : std::span(lengths).subspan(2)) planes *= static_cast<double>(length);
  require_size_within_limits(lengths[0], lengths[1], planes);

  observation = read_observation(fits);
  observation.phase_centre.reset();  // OBSRA is where the antennas pointed
  unit = fits.text("BUNIT").value_or("");
  x = bare_axis(static_cast<int>(lengths[0]));
  y = bare_axis(static_cast<int>(lengths[1]));
  if (!type_of(fits, 1).empty() || !type_of(fits, 2).empty()) {
    const std::vector<AxisCards> cards = read_axis_cards(fits, 2);
    // uvflow gives these names to the images of planes that state no centre.
    if (type_of(fits, 1) != "XOFFSET" || type_of(fits, 2) != "YOFFSET") {
      require_plain_sin(fits);
      observation.phase_centre = centre_of(cards[0], cards[1]);
    }
    x = sky_axis(fits, x.length, cards[0], -1);
    y = sky_axis(fits, y.length, cards[1], 1);
  }
  read_plane_axes(lengths);
  if (!channels_hz.empty()) read_true_channels();
}

void SkyImage::read_plane_axes(std::span<const LONGLONG> lengths) {
  const std::vector<AxisCards> all_cards = read_axis_cards(fits_, static_cast<int>(lengths.size()));
  std::size_t stride = 1;
  for (std::size_t axis = 2; axis < lengths.size(); stride *= lengths[axis++]) {
    const AxisCards& cards = all_cards[axis];
    const auto length = static_cast<std::size_t>(lengths[axis]);
    const std::string type = type_of(fits_, axis + 1);
    if (type == "STOKES" && pols.empty()) {
      stokes_ = {length, stride};
      pols = uvfits::correlations_of({.length = length,
                                      .reference_value = cards.value.value_or(1),
                                      .reference_pixel = cards.pixel.value_or(1),
                                      .step = cards.step});
    } else if (length == 1) {
      continue;
    } else if (type.starts_with("FREQ") && !type.ends_with("-LOG") && !type.ends_with("-TAB") &&
               channels_hz.empty()) {
      channels_hz = linear_channels(length, cards);
      frequency_ = {length, stride, *cards.step < 0};
    } else {
      throw Error(fmt::format(
          "axis {} ('{}') has {} planes, but only one linear FREQ and one STOKES axis may",
          axis + 1, type, length));
    }
  }
}

// uvflow's own cubes list their planes, which a linear axis may only approximate.
void SkyImage::read_true_channels() {
  for (const uvfits::Extension& extension : uvfits::Extensions(fits_).named("PLANES")) {
    const uvfits::Table table(fits_, extension);
    if (table.row_count() != channels_hz.size() || !table.find("FREQ")) continue;
    const uvfits::Column centres = table.numbers("FREQ"), widths = table.numbers("BANDWIDTH");
    for (std::size_t i = 0; i < channels_hz.size(); ++i)
      channels_hz[i] = {centres.at(i), widths.at(i)};
  }
  fits_.move_to(hdu_);
  if (frequency_.is_reversed) std::ranges::reverse(channels_hz);
}

void SkyImage::for_each_row(const RowUse& use) const {
  fits_.move_to(hdu_);
  TileCheck(fits_).require_all_sound(fits_);
  std::vector<float> row(x.length);
  for (std::size_t plane = 0; plane < plane_count(); ++plane) {
    const std::size_t channel = plane / frequency_.stride % frequency_.length;
    const std::size_t rank = frequency_.is_reversed ? frequency_.length - 1 - channel : channel;
    const std::size_t place = rank * stokes_.length + plane / stokes_.stride % stokes_.length;
    for (int j = 0; j < y.length; ++j) {
      float blank = NAN;
      int has_blanks = 0, status = 0;
      fits_read_img(fits_.handle(), TFLOAT, (plane * y.length + j) * x.length + 1, x.length, &blank,
                    row.data(), &has_blanks, &status);
      check_fits(status, "read the image");
      use(place, y.offset_of(j), row);
    }
  }
}

void require_size_within_limits(double width, double height, double planes) {
  if (std::max(width, height) <= max_image_side && planes <= max_planes &&
      width * height * planes <= max_values) {
    return;
  }
  throw Error(fmt::format(
      "{:.0f} plane(s) of {:.0f} x {:.0f} pixels are past the limits of {} a side, {:.0f} planes "
      "and {:.0f} pixels in all",
      planes, width, height, max_image_side, max_planes, max_values));
}

}  // namespace uvflow
