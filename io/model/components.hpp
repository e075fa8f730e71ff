// The CLEAN components of an AIPS CC table.
#pragma once

#include <cstdint>
#include <vector>

#include "io/uvfits/table.hpp"

namespace uvflow {

// Offsets are in pixels from the phase centre, with x running west and y north.
struct Component {
  std::int64_t dx = 0;
  std::int64_t dy = 0;
  double flux_jy = 0;
};

// Throws Error for a component that is not a point on the pixel grid.
std::vector<Component> read_components(const uvfits::Table& table, double pixel_x_rad,
                                       double pixel_y_rad);

}  // namespace uvflow
