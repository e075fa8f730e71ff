// What the benchmarks check their results against.
#pragma once

#include <complex>

#include "io/simulate/array.hpp"

namespace uvflow::bench {

// The sum is separable, so each row of cells needs one phasor and each column another.
inline double plane_sum(const float* cells, int size, std::size_t pixel) {
  using Value = std::complex<double>;
  const int x = pixel % size;
  const int y = pixel / size;
  const int centre = size / 2;
  const auto phasor_of = [&](int cell, int from_centre) {
    return std::polar(1.0, 2 * pi * (cell - centre) * from_centre / size);
  };
  std::vector<Value> columns(size);
  for (int u = 0; u < size; ++u) columns[u] = phasor_of(u, x - centre);
  Value sum;
  for (int v = 0; v < size; ++v) {
    Value row;
    for (int u = 0; u < size; ++u, cells += 2) row += columns[u] * Value(cells[0], cells[1]);
    sum += row * phasor_of(v, centre - y);
  }
  return sum.real();
}

struct Samples {
  simulate::ArrayModel model;
  std::vector<simulate::Uvw> uvw_m;
  std::size_t pols;
  std::vector<float> values, weights;  // [row][channel][polarisation]

  // l, m and n - 1.
  [[nodiscard]] std::array<double, 3> direction(std::size_t pixel, bool wide) const {
    const int size = model.field.width;
    const int east = size / 2 - static_cast<int>(pixel % size);
    const int north = static_cast<int>(pixel / size) - size / 2;
    const double l = east * model.field.pixel_rad;
    const double m = north * model.field.pixel_rad;
    return {l, m, wide ? std::sqrt(1 - l * l - m * m) - 1 : 0};
  }

  // Channels are evenly spaced, so one phasor steps through them.
  [[nodiscard]] double direct_sum(std::size_t pixel, bool wide, std::size_t pol = 0) const {
    const double pixel_rad = model.field.pixel_rad;
    const auto [l, m, n_minus_1] = direction(pixel, wide);
    double sum = 0;
    double total = 0;
    std::size_t i = pol;
    for (const auto& [u, v, w] : uvw_m) {
      const double rad_per_hz = -2 * pi * (u * l + v * m + w * n_minus_1) / light_speed_m_s;
      const double longest = std::max(std::abs(u), std::abs(v)) / light_speed_m_s;
      const std::complex<double> step = std::polar(1.0, rad_per_hz * model.band_hz.step());
      std::complex<double> turn = std::polar(1.0, rad_per_hz * model.band_hz.first);
      for (int channel = 0; channel < model.band_hz.count; ++channel, i += pols, turn *= step) {
        if (2 * pixel_rad * longest * model.band_hz.at(channel) >= 1) continue;
        sum += weights[i] * (values[2 * i] * turn.real() - values[2 * i + 1] * turn.imag());
        total += weights[i];
      }
    }
    return sum / total;
  }
};

}  // namespace uvflow::bench
