#pragma once

#include "pipeline/beam_fit.hpp"

namespace uvflow::test {

inline constexpr double degree_rad = pi / 180;

// One plane, with east towards lower x.
inline std::vector<float> gaussian_psf(const CubeShape& shape, const Beam& beam) {
  const double sine = std::sin(beam.angle_deg * degree_rad);
  const double cosine = std::cos(beam.angle_deg * degree_rad);
  std::vector<float> pixels;
  for (int y = -(shape.height / 2); y < shape.height - shape.height / 2; ++y) {
    for (int x = -(shape.width / 2); x < shape.width - shape.width / 2; ++x) {
      const double east = -x * shape.pixel_x_rad / degree_rad;
      const double north = y * shape.pixel_y_rad / degree_rad;
      const double along = (east * sine + north * cosine) / beam.major_deg;
      const double across = (east * cosine - north * sine) / beam.minor_deg;
      pixels.push_back(std::pow(0.5, 4 * (along * along + across * across)));
    }
  }
  return pixels;
}

}  // namespace uvflow::test
