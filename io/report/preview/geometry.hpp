#pragma once

#include <optional>

namespace uvflow::preview {

// In pixels. On a canvas, y runs downwards.
struct Point {
  int x = 0;
  int y = 0;
};

struct Size {
  int width = 0;
  int height = 0;
};

struct Beam {
  double major_rad = 0;  // full widths at half maximum
  double minor_rad = 0;
  double angle_rad = 0;  // of the major axis, east of north
};

// How an image lies on the sky.
struct Sky {
  double width_rad = 0;
  bool east_is_first = true;  // the first column is the easternmost, as is usual
  bool south_is_first = true;
  std::optional<Beam> beam;
};

}  // namespace uvflow::preview
