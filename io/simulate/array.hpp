// Made-up interferometers, and the baselines that they sweep out.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "io/simulate/sky.hpp"

namespace uvflow::simulate {

// Evenly spaced values, both ends included.
struct Steps {
  double first = 0;
  double last = 0;
  int count = 1;

  [[nodiscard]] double step() const { return count > 1 ? (last - first) / (count - 1) : 0; }
  [[nodiscard]] double at(std::size_t index) const {
    return first + static_cast<double>(index) * step();
  }
};

// Half the antennas lie in a Gaussian core, and half are spread over a disc.
struct ArrayModel {
  int antenna_count = 0;
  double core_m = 0;  // standard deviation
  double radius_m = 0;
  double latitude_deg = 0;
  double declination_deg = 0;
  Steps hours;  // hour angles
  Steps band_hz;
  FieldOfView field;  // an image that suits it
  std::uint64_t seed = 1;
};

// "demo", "snapshot" or "track"; any other name throws Error.
ArrayModel named_array(std::string_view name);

struct Uvw {
  double u = 0, v = 0, w = 0;
};

// A model with its antennas placed. A row is one pair of antennas at one time, in time order.
class Array {
 public:
  using Position = std::array<double, 3>;  // towards the meridian on the equator, east, and north

  struct Row {
    int antenna1, antenna2;  // from 0
    double hour;
    Uvw uvw_m;  // antenna 1 minus antenna 2, as in UVFITS
  };

  // Throws Error for a model that makes no sense, or is past the limits of UVFITS.
  explicit Array(const ArrayModel& model);

  [[nodiscard]] const ArrayModel& model() const { return model_; }
  [[nodiscard]] const std::vector<Position>& positions_m() const { return positions_m_; }
  [[nodiscard]] std::size_t row_count() const { return pairs_.size() * model_.hours.count; }
  [[nodiscard]] Row row(std::size_t index) const;

 private:
  ArrayModel model_;
  std::vector<Position> positions_m_;
  std::vector<std::pair<int, int>> pairs_;
};

// Throws Error unless the frequencies are positive and rise.
void validate_band(const Steps& band_hz);

// Every row, and every channel.
std::vector<Uvw> baselines_m(const ArrayModel& model);
std::vector<double> frequencies_hz(const ArrayModel& model);

}  // namespace uvflow::simulate
