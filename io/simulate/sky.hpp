// Skies of known sources.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/portable.hpp"

namespace uvflow::simulate {

inline constexpr double degree_rad = pi / 180;
inline constexpr double arcsecond_rad = degree_rad / 3600;

struct StokesFlux {
  double i_jy = 0, q_jy = 0, u_jy = 0, v_jy = 0;
};

// An elliptical Gaussian, or a point if it has no width. The flux is the total.
struct Source {
  double l = 0;  // east
  double m = 0;  // north
  StokesFlux flux;
  double major_rad = 0;  // full widths at half maximum
  double minor_rad = 0;
  double angle_rad = 0;  // of the major axis, east of north
};

using Sky = std::vector<Source>;

// An image, whose pixel (x, y) lies at l = -(x - width / 2) pixel, m = (y - height / 2) pixel.
struct FieldOfView {
  int width = 256;
  int height = 256;
  double pixel_rad = arcsecond_rad;
};

// Throws Error for a size or a pixel that no image can have.
void validate(const FieldOfView& field);

// Polarised points on distinct pixel centres, brightest first. That one has 1 Jy and lies to the
// north-east, on neither axis nor diagonal, so that a flipped or transposed image shows.
Sky point_sky(const FieldOfView& field, int count, std::uint64_t seed);

// A radio galaxy with a core, a jet, two polarised lobes and their hot spots, among a few points.
Sky galaxy_sky(const FieldOfView& field);

// "points" or "galaxy"; any other name throws Error.
Sky named_sky(std::string_view name, const FieldOfView& field, int point_count, std::uint64_t seed);

}  // namespace uvflow::simulate
