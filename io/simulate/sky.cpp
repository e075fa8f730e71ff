#include "io/simulate/sky.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "io/simulate/random.hpp"
#include "kernels/error.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow::simulate {
namespace {

constexpr int max_points = 100'000;

// How far from the centre sources may lie, in pixels: clear of the edge and of the horizon.
int reach_of(int side, double pixel_rad) {
  return static_cast<int>(std::min(0.4 * side, 0.6 / pixel_rad));
}

StokesFlux random_polarisation(double flux_jy, Random& random) {
  const std::complex<double> linear =
      flux_jy * random.uniform(0.1, 0.4) * std::exp(std::complex(0.0, random.uniform(0, 2 * pi)));
  return {flux_jy, linear.real(), linear.imag(), flux_jy * random.uniform(-0.1, 0.1)};
}

// Lengths are fractions of the field's side. Positions and angles count from the jet's axis.
struct Feature {
  double along, across;
  double flux_jy;
  double major, minor, angle_deg;
  double linear_fraction, polarisation_angle_deg, circular_fraction;
};

// clang-format off
constexpr std::array<Feature, 19> galaxy{{
    // core
    { 0.000,  0.000, 1.00, 0.000, 0.000,   0, 0.03,   0,  0.05},
    // jet
    { 0.050,  0.001, 0.60, 0.050, 0.005,   0, 0.25,  90,  0.00},
    { 0.105,  0.004, 0.55, 0.055, 0.007,   4, 0.25,  90,  0.00},
    { 0.160,  0.010, 0.45, 0.055, 0.009,   8, 0.25,  95,  0.00},
    // near lobe and hot spot
    { 0.290,  0.025, 1.10, 0.014, 0.010,  90, 0.20,   0,  0.00},
    { 0.260,  0.015, 2.20, 0.060, 0.040,  80, 0.30,  15,  0.00},
    { 0.215,  0.055, 1.70, 0.085, 0.040, -15, 0.40,  70,  0.00},
    { 0.210, -0.035, 1.60, 0.085, 0.040,  20, 0.40, -60,  0.00},
    // far lobe and hot spots
    {-0.290, -0.020, 0.90, 0.014, 0.010,  90, 0.20,   5,  0.00},
    {-0.270,  0.020, 0.35, 0.010, 0.010,   0, 0.20, -30,  0.00},
    {-0.255, -0.010, 2.10, 0.065, 0.045, 100, 0.30, -10,  0.00},
    {-0.200, -0.045, 1.70, 0.090, 0.040, -10, 0.40,  75,  0.00},
    {-0.195,  0.035, 1.50, 0.090, 0.040,  15, 0.40, -70,  0.00},
    {-0.125, -0.010, 0.80, 0.080, 0.060,   0, 0.35,  90,  0.00},
    // background
    { 0.120,  0.300, 0.45, 0.000, 0.000,   0, 0.10,  40, -0.20},
    {-0.080, -0.330, 0.35, 0.000, 0.000,   0, 0.05, -20,  0.00},
    { 0.260, -0.250, 0.30, 0.000, 0.000,   0, 0.00,   0,  0.30},
    {-0.240,  0.270, 0.25, 0.000, 0.000,   0, 0.15,  10,  0.00},
    {-0.050,  0.190, 0.20, 0.000, 0.000,   0, 0.00,   0,  0.00},
}};
// clang-format on

Source place(const Feature& feature, double side_rad) {
  constexpr double axis_rad = -62 * degree_rad;  // east of north
  const std::complex<double> north_east =
      std::complex(feature.along, feature.across) * std::polar(side_rad, axis_rad);
  const std::complex<double> linear =
      std::polar(feature.flux_jy * feature.linear_fraction,
                 2 * (axis_rad + feature.polarisation_angle_deg * degree_rad));
  return {.l = north_east.imag(),
          .m = north_east.real(),
          .flux = {feature.flux_jy, linear.real(), linear.imag(),
                   feature.flux_jy * feature.circular_fraction},
          .major_rad = feature.major * side_rad,
          .minor_rad = feature.minor * side_rad,
          .angle_rad = axis_rad + feature.angle_deg * degree_rad};
}

}  // namespace

void validate(const FieldOfView& field) {
  if (std::min(field.width, field.height) < 1 ||
      std::max(field.width, field.height) > max_image_side) {
    throw Error(fmt::format("cannot simulate {} x {} pixels: each side must be from 1 to {}",
                            field.width, field.height, max_image_side));
  }
  if (!(field.pixel_rad > 0 && field.pixel_rad < 1)) {
    throw Error("the pixel size must be above zero and below one radian");
  }
}

Sky point_sky(const FieldOfView& field, int count, std::uint64_t seed) {
  validate(field);
  const int reach_east = reach_of(field.width, field.pixel_rad);
  const int reach_north = reach_of(field.height, field.pixel_rad);
  const int room = std::min(max_points, (2 * reach_east + 1) * (2 * reach_north + 1));
  if (count < 1 || count > room) {
    throw Error(fmt::format("cannot place {} sources: this field takes 1 to {}", count, room));
  }
  Random random(seed);
  const auto within = [&](int reach) {
    return static_cast<int>(std::floor(random.uniform(-reach, reach + 1)));
  };
  std::pair pixel{divide_up(reach_east, 2), divide_up(reach_north, 3)};
  if (pixel.first == pixel.second && pixel.first < reach_east) ++pixel.first;

  Sky sky;
  std::set<std::pair<int, int>> taken;
  for (; std::ssize(sky) < count; pixel = {within(reach_east), within(reach_north)}) {
    if (!taken.insert(pixel).second) continue;
    const double flux_jy = 1 / std::sqrt(static_cast<double>(taken.size()));
    sky.push_back({pixel.first * field.pixel_rad, pixel.second * field.pixel_rad,
                   random_polarisation(flux_jy, random)});
  }
  return sky;
}

Sky galaxy_sky(const FieldOfView& field) {
  validate(field);
  constexpr double widest_rad = 2;  // horizon to horizon
  const double side_rad =
      std::min(std::min(field.width, field.height) * field.pixel_rad, widest_rad);
  Sky sky;
  for (const Feature& feature : galaxy) sky.push_back(place(feature, side_rad));
  return sky;
}

Sky named_sky(std::string_view name, const FieldOfView& field, int point_count,
              std::uint64_t seed) {
  if (name == "points") return point_sky(field, point_count, seed);
  if (name == "galaxy") return galaxy_sky(field);
  throw Error(fmt::format("there is no sky named '{}': try galaxy or points", name));
}

}  // namespace uvflow::simulate
