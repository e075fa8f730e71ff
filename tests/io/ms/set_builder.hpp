// Saves small MeasurementSets through casacore alone.
#pragma once

#include <array>
#include <complex>
#include <filesystem>
#include <string>
#include <vector>

namespace uvflow::test {

struct SetWindow {
  std::vector<double> frequencies_hz;
  std::vector<int> correlations{9, 10, 11, 12};  // casacore's codes: XX, XY, YX, YY
  int frame = 1;                                 // LSRK
};

struct SetField {
  std::string name;
  std::vector<double> direction_rad;  // pairs, which are the terms of a polynomial
  std::string frame = "J2000";
};

// Its arrays have the correlation running fastest.
struct SetRow {
  double time_s = 5e9;
  std::array<double, 3> uvw_m{};
  int antenna1 = 0, antenna2 = 1, field = 0, window = 0;
  bool flagged = false;
  std::vector<std::complex<float>> data;
  std::vector<bool> flags;
  std::vector<float> weights;
  std::vector<float> weight_spectrum;  // empty leaves the cell unfilled
};

struct SetBuilder {
  std::vector<SetWindow> windows;
  std::vector<SetField> fields;
  std::vector<SetRow> rows;
  bool corrected = false;  // a CORRECTED_DATA column, with twice the data
  bool tiled = true;

  void save(const std::filesystem::path& path) const;
};

}  // namespace uvflow::test
