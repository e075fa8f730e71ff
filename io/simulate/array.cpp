#include "io/simulate/array.hpp"

#include <fmt/format.h>

#include "io/simulate/random.hpp"
#include "kernels/error.hpp"

namespace uvflow::simulate {
namespace {

constexpr int max_antennas = 2047;  // the most that BASELINE can number
constexpr int max_channels = 1 << 20;

// Ten hours of a small array: a sample that is small to keep, and fills the uv plane well.
constexpr ArrayModel demo{.antenna_count = 20,
                          .core_m = 350,
                          .radius_m = 1500,
                          .latitude_deg = -30,
                          .declination_deg = -60,
                          .hours = {-5.5, 5.5, 22},
                          .band_hz = {1.2e9, 1.8e9, 4},
                          .field = {256, 256, 4 * arcsecond_rad}};

// One integration of a low-frequency array, well away from the zenith.
constexpr ArrayModel snapshot{.antenna_count = 128,
                              .core_m = 100,
                              .radius_m = 1500,
                              .latitude_deg = -26.7,
                              .declination_deg = -41.7,
                              .hours = {0, 0, 1},
                              .band_hz = {139e6, 169.68e6, 768},
                              .field = {2048, 2048, 45 * arcsecond_rad}};

// A long L-band synthesis with dishes.
constexpr ArrayModel track{.antenna_count = 64,
                           .core_m = 400,
                           .radius_m = 4000,
                           .latitude_deg = -30.7,
                           .declination_deg = -40,
                           .hours = {-3, 3, 200},
                           .band_hz = {1.0e9, 1.4e9, 128},
                           .field = {4096, 4096, 1.5 * arcsecond_rad}};

void require_within(std::string_view what, double value, double low, double high) {
  if (value >= low && value <= high) return;
  throw Error(
      fmt::format("{} must be from {:.10g} to {:.10g}, not {:.10g}", what, low, high, value));
}

void validate_model(const ArrayModel& model) {
  constexpr double earth_radius_m = 6.4e6;
  require_within("the number of antennas", model.antenna_count, 2, max_antennas);
  require_within("the core's size in metres", model.core_m, 0, earth_radius_m);
  require_within("the array's radius in metres", model.radius_m, 0, earth_radius_m);
  require_within("the latitude", model.latitude_deg, -90, 90);
  require_within("the declination", model.declination_deg, -90, 90);
  require_within("the first hour angle", model.hours.first, -12, 12);
  require_within("the last hour angle", model.hours.last, model.hours.first, 12);
  const int pair_count = model.antenna_count * (model.antenna_count - 1) / 2;
  const int max_times = model.hours.last > model.hours.first ? INT32_MAX / pair_count : 1;
  require_within("the number of times", model.hours.count, 1, max_times);
  validate_band(model.band_hz);
}

Array::Position place_antenna(const ArrayModel& model, int antenna) {
  constexpr double height_scatter_m = 2;
  Random random(model.seed, antenna);
  const std::complex<double> ground_m = antenna < model.antenna_count / 2
                                            ? model.core_m * random.normal_pair()
                                            : model.radius_m * random.in_unit_disc();
  const double up_m = height_scatter_m * random.normal_pair().real();
  const std::complex<double> meridian_m =
      std::complex(up_m, ground_m.imag()) * std::polar(1.0, model.latitude_deg * degree_rad);
  return {meridian_m.real(), ground_m.real(), meridian_m.imag()};
}

}  // namespace

ArrayModel named_array(std::string_view name) {
  if (name == "demo") return demo;
  if (name == "snapshot") return snapshot;
  if (name == "track") return track;
  throw Error(fmt::format("there is no array named '{}': try demo, snapshot or track", name));
}

Array::Array(const ArrayModel& model) : model_(model) {
  validate_model(model);
  for (int first = 0; first < model.antenna_count; ++first) {
    positions_m_.push_back(place_antenna(model, first));
    for (int second = first + 1; second < model.antenna_count; ++second) {
      pairs_.emplace_back(first, second);
    }
  }
}

Array::Row Array::row(std::size_t index) const {
  const auto [first, second] = pairs_[index % pairs_.size()];
  const double hour = model_.hours.at(index / pairs_.size());
  const Position& a = positions_m_[first];
  const Position& b = positions_m_[second];
  // Turn about the pole to the source's meridian, then tilt from the equator up to the source.
  const std::complex<double> equator =
      std::complex(a[0] - b[0], a[1] - b[1]) * std::polar(1.0, hour * 15 * degree_rad);
  const std::complex<double> tilted = std::complex(equator.real(), a[2] - b[2]) *
                                      std::polar(1.0, -model_.declination_deg * degree_rad);
  return {first, second, hour, {equator.imag(), tilted.imag(), tilted.real()}};
}

void validate_band(const Steps& band_hz) {
  require_within("the number of channels", band_hz.count, 1, max_channels);
  require_within("the first frequency in Hz", band_hz.first, 1, 1e15);
  if (band_hz.count > 1) {
    require_within("the last frequency in Hz", band_hz.last, band_hz.first + 1, 1e15);
  }
}

std::vector<Uvw> baselines_m(const ArrayModel& model) {
  const Array array(model);
  std::vector<Uvw> rows(array.row_count());
  for (std::size_t index = 0; index < rows.size(); ++index) rows[index] = array.row(index).uvw_m;
  return rows;
}

std::vector<double> frequencies_hz(const ArrayModel& model) {
  validate_band(model.band_hz);
  std::vector<double> channels(model.band_hz.count);
  for (std::size_t index = 0; index < channels.size(); ++index) {
    channels[index] = model.band_hz.at(index);
  }
  return channels;
}

}  // namespace uvflow::simulate
