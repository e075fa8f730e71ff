// What the axis cards of gridded planes say.
#pragma once

#include <vector>

#include "io/cube/frame_axes.hpp"
#include "io/planes/image_hdu.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {

struct PlaneAxes {
  UvAxis u, v;
  std::vector<Pol> pols;
  std::size_t pol_stride = 1;  // planes from one polarisation to the next
  std::size_t frame_count = 1;
  FrameAxes frames;
};

// The HDU must be current. Throws Error for cards that would give a wrong or ambiguous image.
PlaneAxes read_plane_axes(const FitsReader& fits, const ImageHdu& hdu);

}  // namespace uvflow
