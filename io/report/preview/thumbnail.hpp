#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "io/report/preview/geometry.hpp"

namespace uvflow::preview {

// A plane reduced for display, with figures of the full plane. They are NaN if nothing is finite.
struct Thumbnail {
  Size size;
  std::vector<float> cells;  // in the plane's order; NaN where no pixel is finite
  double least = NAN;
  double greatest = NAN;
  double median = NAN;
  double noise = NAN;       // a standard deviation, from the median absolute deviation
  double cell_noise = NAN;  // the same for the cells, where averaging has lowered it
};

// Fills the span with whole rows, starting at that one.
using RowReader = std::function<void(int, std::span<float>)>;

// Merges pixels in whole blocks until the plane fits the limit, holding one row of blocks at a
// time. A block shows its mean, which brings out faint structure, unless a pixel stands clear of
// the noise: then it shows that pixel, so that point sources of either sign keep their height.
Thumbnail make_thumbnail(Size plane, Size limit, const RowReader& read_rows);

}  // namespace uvflow::preview
