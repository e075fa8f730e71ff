#include "io/simulate/site.hpp"

#include <fmt/format.h>

namespace uvflow::simulate {
namespace {

constexpr std::string_view telescope = "UVFLOW";
constexpr std::string_view reference_date = "2000-01-01";
constexpr double degrees_per_day = 360.98564736629;
constexpr double sidereal_deg_at_transit = 280.46061837;  // at Greenwich
constexpr double longitude_deg = right_ascension_deg - sidereal_deg_at_transit;

// On the WGS 84 ellipsoid.
Array::Position geocentric_m(double latitude_deg) {
  constexpr double equator_m = 6378137;
  constexpr double eccentricity_squared = 6.69437999014e-3;
  const double sine = std::sin(latitude_deg * degree_rad);
  const double normal_m = equator_m / std::sqrt(1 - eccentricity_squared * sine * sine);
  const double from_axis_m = normal_m * std::cos(latitude_deg * degree_rad);
  return {from_axis_m * std::cos(longitude_deg * degree_rad),
          from_axis_m * std::sin(longitude_deg * degree_rad),
          normal_m * (1 - eccentricity_squared) * sine};
}

HeaderBuilder antenna_cards(const ArrayModel& model) {
  HeaderBuilder cards;
  const Array::Position centre_m = geocentric_m(model.latitude_deg);
  cards.add("EXTVER", 1);
  cards.add("ARRAYX", centre_m[0]);
  cards.add("ARRAYY", centre_m[1]);
  cards.add("ARRAYZ", centre_m[2]);
  cards.add("FRAME", "ITRF");
  cards.add("XYZHAND", "RIGHT");
  cards.add("ARRNAM", telescope);
  cards.add("FREQ", model.band_hz.first);
  cards.add("RDATE", reference_date);
  cards.add("GSTIA0", sidereal_deg_at_transit - degrees_per_day * days_at(0));
  cards.add("DEGPDY", degrees_per_day);
  cards.add("TIMSYS", "UTC");
  for (const char* key : {"POLARX", "POLARY", "UT1UTC", "DATUTC"}) cards.add(key, 0.0);
  for (const char* key : {"NUMORB", "NOPCAL"}) cards.add(key, 0);
  cards.add("NO_IF", 1);
  cards.add("FREQID", -1);
  return cards;
}

}  // namespace

double days_at(double hour) { return 0.5 + hour * 15 / degrees_per_day; }

void add_observation_cards(HeaderBuilder& header, double declination_deg) {
  header.add("OBJECT", "SIMULATED");
  header.add("TELESCOP", telescope);
  header.add("INSTRUME", telescope);
  header.add("DATE-OBS", reference_date);
  header.add("OBSRA", right_ascension_deg, "[deg] phase centre");
  header.add("OBSDEC", declination_deg, "[deg] phase centre");
  // pyuvdata fails on RADESYS in upper case, and the equinox implies FK5.
  header.add("EQUINOX", 2000.0);
  header.add("BUNIT", "Jy");
  header.add("ORIGIN", "uvflow simulate");
}

void add_axis(HeaderBuilder& header, int number, std::string_view type, double value, double step,
              double pixel, std::string_view unit) {
  header.add(fmt::format("CTYPE{}", number), type);
  header.add(fmt::format("CRVAL{}", number), value);
  header.add(fmt::format("CDELT{}", number), step);
  header.add(fmt::format("CRPIX{}", number), pixel);
  if (!unit.empty()) header.add(fmt::format("CUNIT{}", number), unit);
}

void add_stokes_axis(HeaderBuilder& header, int number, std::span<const Pol> correlations) {
  const auto first = static_cast<double>(correlations.front());
  add_axis(header, number, "STOKES", first, first < 0 ? -1 : 1);
}

void add_frequency_axis(HeaderBuilder& header, int number, const Steps& band_hz) {
  constexpr double lone_channel_hz = 1e5;  // FITS forbids a step of zero
  add_axis(header, number, "FREQ", band_hz.first,
           band_hz.count > 1 ? band_hz.step() : lone_channel_hz, 1, "Hz");
}

std::vector<std::byte> antenna_table(const Array& array, Basis basis) {
  std::vector<std::string> names;
  std::vector<std::int32_t> numbers;
  std::vector<double> positions_m;
  for (const Array::Position& position_m : array.positions_m()) {
    numbers.push_back(static_cast<std::int32_t>(numbers.size()) + 1);
    names.push_back(fmt::format("A{:04}", numbers.back()));
    positions_m.insert(positions_m.end(), position_m.begin(), position_m.end());
  }
  const std::size_t count = names.size();
  const bool circular = basis == Basis::circular;
  constexpr std::int32_t equatorial_mount = 1;  // the feeds do not turn on the sky
  const std::vector<TableColumn> columns{
      {"ANNAME", names, "", 8},
      {"STABXYZ", positions_m, "METERS"},
      {"NOSTA", numbers},
      {"MNTSTA", std::vector<std::int32_t>(count, equatorial_mount)},
      {"STAXOF", std::vector<float>(count), "METERS"},
      {"POLTYA", std::vector<std::string>(count, circular ? "R" : "X")},
      {"POLAA", std::vector<float>(count), "DEGREES"},
      {"POLTYB", std::vector<std::string>(count, circular ? "L" : "Y")},
      {"POLAB", std::vector<float>(count, circular ? 0 : 90), "DEGREES"},
  };
  return binary_table_bytes("AIPS AN", count, columns, antenna_cards(array.model()));
}

}  // namespace uvflow::simulate
