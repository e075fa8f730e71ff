#include "io/fits/observation_cards.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "io/fits/dates.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// Writers give 2000., '2000', 'J2000' or 'B1950', under either name.
std::optional<double> read_equinox(const FitsReader& fits) {
  std::string written = fits.keyword("EQUINOX");
  if (written.empty()) written = fits.keyword("EPOCH");
  if (written.starts_with('J') || written.starts_with('B')) written.erase(0, 1);
  const double year = std::strtod(written.c_str(), nullptr);
  if (!(year > 0 && year < 1e4)) return std::nullopt;
  return year;
}

std::string read_frame(const FitsReader& fits, std::optional<double> equinox) {
  std::string frame = fits.keyword("RADESYS");
  if (frame.empty()) frame = fits.keyword("RADECSYS");
  for (const char* known : {"ICRS", "FK5", "FK4", "FK4-NO-E", "GAPPT"}) {
    if (frame == known) return frame;
  }
  if (!equinox) return "";
  return *equinox < 1984 ? "FK4" : "FK5";  // the FITS standard's rule
}

// CFITSIO reads ISO dates and DD/MM/YY. Any other is left out.
std::string read_date(const FitsReader& fits) {
  std::string written = fits.keyword("DATE-OBS");
  if (written.ends_with('Z')) written.pop_back();
  if (written.size() > 10 && written[10] == ' ') written[10] = 'T';
  int year = 0, month = 0, day = 0, hour = 0, minute = 0, status = 0;
  double second = 0;
  fits_str2time(written.data(), &year, &month, &day, &hour, &minute, &second, &status);
  if (status != 0 || year == 0) return "";
  if (written.find('/') == std::string::npos) return written;
  return fmt::format("{:04}-{:02}-{:02}", year_of_two_digits(year % 100), month, day);
}

std::string read_spectral_frame(const FitsReader& fits) {
  std::string frame = fits.keyword("SPECSYS");
  for (const char* known : {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK", "LSRD",
                            "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE"}) {
    if (frame == known) return frame;
  }
  return "";
}

}  // namespace

Observation read_observation(const FitsReader& fits) {
  Observation observation;
  const auto ra = fits.number("OBSRA");
  const auto dec = fits.number("OBSDEC");
  if (ra && dec) observation.phase_centre = {*ra, *dec};
  observation.equinox = read_equinox(fits);
  observation.frame = read_frame(fits, observation.equinox);
  observation.object = fits.text("OBJECT").value_or("");
  observation.telescope = fits.text("TELESCOP").value_or("");
  observation.instrument = fits.text("INSTRUME").value_or("");
  observation.observer = fits.text("OBSERVER").value_or("");
  observation.date = read_date(fits);
  observation.spectral_frame = read_spectral_frame(fits);
  for (const char* key : {"RESTFREQ", "RESTFRQ"}) {
    if (const double rest_hz = fits.number(key).value_or(0); rest_hz > 0) {
      observation.rest_frequency_hz = rest_hz;
    }
  }
  return observation;
}

StokesConvention read_stokes_convention(const FitsReader& fits) {
  const std::string written = fits.keyword("POLCONV");
  if (written == "SUM") return StokesConvention::sum;
  if (written.empty() || written == "AVG" || written == "AVERAGE" || written == "MEAN") {
    return StokesConvention::mean;
  }
  throw Error(fmt::format("POLCONV = '{}' is neither 'sum' nor 'avg'", written));
}

}  // namespace uvflow
