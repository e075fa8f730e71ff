#pragma once

#include <cmath>
#include <cstddef>

namespace uvflow {

struct ImageGeometry {
  int width = 0;
  int height = 0;
  double pixel_rad = 0;

  [[nodiscard]] std::size_t pixel_count() const { return static_cast<std::size_t>(width) * height; }
  // How far the first of that many pixels is from the centre.
  [[nodiscard]] double reach_of(int pixels) const {
    const int from_centre = pixels / 2;
    return from_centre * pixel_rad;
  }
  [[nodiscard]] double corner() const { return std::hypot(reach_of(width), reach_of(height)); }
};

}  // namespace uvflow
