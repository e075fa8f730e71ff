#include "io/planes/planes.hpp"

#include <fmt/format.h>

#include <numbers>
#include <tuple>

#include "io/fits/observation_cards.hpp"
#include "io/planes/pair_name.hpp"
#include "io/planes/plane_axes.hpp"
#include "io/planes/plane_records.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// What one file holds.
struct Array {
  ImageHdu hdu;
  StoredPlanes stored;
  PlaneAxes axes;
  std::optional<double> wsclean_norm;
  bool cleaned = false;
};

// Leaves the array's HDU current.
Array read_array(FitsReader& fits) {
  const ImageHdu hdu = find_planes_hdu(fits);
  Array array{hdu, open_planes(fits, hdu), read_plane_axes(fits, hdu)};
  if (hdu.form == PlaneForm::wsclean) {
    array.wsclean_norm = fits.number("WSCNORMF");
    array.cleaned = fits.number("WSCNITER").value_or(0) > 0;
  }
  return array;
}

// Cards that the current extension lacks are often in the primary header.
void inherit_from_primary(FitsReader& fits, PlaneFile& file) {
  const bool has_convention = fits.text("POLCONV").has_value();
  fits.move_to(1);
  if (!has_convention) file.input.convention = read_stokes_convention(fits);
  const Observation primary = read_observation(fits);
  Observation& own = file.observation;
  if (!own.phase_centre) own.phase_centre = primary.phase_centre;
  if (!own.rest_frequency_hz) own.rest_frequency_hz = primary.rest_frequency_hz;
  if (own.frame.empty()) own.equinox = primary.equinox;
  for (const auto text : {&Observation::frame, &Observation::object, &Observation::telescope,
                          &Observation::instrument, &Observation::observer, &Observation::date,
                          &Observation::spectral_frame}) {
    if ((own.*text).empty()) own.*text = primary.*text;
  }
}

// All but the planes' data.
PlaneFile describe(FitsReader& fits, const Array& array) {
  PlaneFile file{{array.axes.u, array.axes.v}, read_observation(fits), array.axes.frames};
  file.input.has_scale = array.hdu.form != PlaneForm::bare;
  file.input.frame_count = array.axes.frame_count;
  file.input.convention = read_stokes_convention(fits);
  for (const Pol pol : array.axes.pols) file.input.correlations.push_back({pol});
  if (array.hdu.number > 1) inherit_from_primary(fits, file);
  return file;
}

void add_part(const Array& array, PlaneInput& input) {
  const std::size_t count = input.correlations.size();
  for (std::size_t i = 0; i < count; ++i) {
    input.correlations[i].parts.push_back(
        planes_at(array.stored.planes, i, count, array.axes.pol_stride));
  }
}

void attach_cube(const Array& cube, PlaneFile& file) {
  const Encoding& encoding = cube.stored.encoding;
  const auto field = [&](std::size_t i) { return Field{0, i * size_of(encoding.type), encoding}; };
  add_part(cube, file.input);
  file.input.real = field(0);
  file.input.imaginary = field(1);
  if (cube.hdu.axes[0].length == 3) file.input.weight = field(2);
  file.normalised = file.input.weight.has_value();
}

void require_same_grid(const Array& a, const Array& b) {
  const auto require = [](bool same, std::string_view what) {
    if (!same) throw Error(fmt::format("it differs in {}, so the two are not one pair", what));
  };
  const auto grid = [](const PlaneAxes& axes) {
    return std::tie(axes.u.origin, axes.u.step, axes.v.origin, axes.v.step);
  };
  require(a.hdu.axes == b.hdu.axes, "shape");
  require(grid(a.axes) == grid(b.axes), "cell size or origin");
  require(a.axes.pols == b.axes.pols, "polarisation");
  require(a.axes.frames.axes == b.axes.frames.axes, "frequency");
  require(a.wsclean_norm == b.wsclean_norm, "WSCNORMF");
  require(a.cleaned == b.cleaned, "WSCNITER");
}

Array read_partner(const Array& half, const std::filesystem::path& path) {
  try {
    FitsReader fits(open_input(path));
    Array partner = read_array(fits);
    require_same_grid(half, partner);
    return partner;
  } catch (const Error& error) {
    throw Error(fmt::format("its partner {}: {}", path.filename().string(), error.what()));
  }
}

void attach_pair(const Array& half, const std::filesystem::path& path, PlaneFile& file) {
  const std::optional<PairName> name = PairName::of(path);
  if (!name) {
    throw Error(
        "this is half of a WSClean pair, and only a name such as NAME-uv-real.fits or "
        "NAME-uv-imag.fits tells which");
  }
  const double norm = half.wsclean_norm.value_or(0);
  if (norm <= 0) throw Error("WSCNORMF is missing or not positive, so the flux scale is unknown");
  const Array partner = read_partner(half, name->partner().locate());
  const Array& real = name->is_real ? half : partner;
  const Array& imaginary = name->is_real ? partner : half;

  PlaneInput& input = file.input;
  add_part(real, input);
  add_part(imaginary, input);
  input.real = {0, 0, real.stored.encoding};
  input.imaginary = {1, 0, imaginary.stored.encoding};
  // WSClean's exponent has the other sign.
  input.u.step = -input.u.step;
  input.v.step = -input.v.step;
  input.gain = 1 / (std::numbers::sqrt2 * norm);
  file.normalised = true;
  if (half.cleaned) file.kind = PlaneKind::residual;
  if (name->is_psf) file.kind = PlaneKind::psf;
}

}  // namespace

PlaneFile read_planes(FitsReader& fits, const std::filesystem::path& path) {
  const Array array = read_array(fits);
  PlaneFile file = describe(fits, array);
  if (array.hdu.form == PlaneForm::wsclean) {
    attach_pair(array, path, file);
  } else {
    attach_cube(array, file);
  }
  return file;
}

}  // namespace uvflow
