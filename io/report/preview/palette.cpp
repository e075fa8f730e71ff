#include "io/report/preview/palette.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable.hpp"

namespace uvflow::preview {
namespace {

// In the order of Ink.
constexpr std::array<Rgb, 5> plain_inks{
    {{24, 27, 33}, {240, 242, 246}, {160, 168, 182}, {0, 0, 0}, {88, 88, 88}}};
constexpr int levels = 125;  // odd, so that the middle of a map is a level

Rgb to_rgb(double red, double green, double blue) {
  const auto byte = [](double share) {
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0)));
  };
  return {byte(red), byte(green), byte(blue)};
}

// D. A. Green 2011, Bull. Astr. Soc. India 39, 289, wound from blue through red to yellow.
Rgb cubehelix(double position) {
  constexpr double start = -0.3;
  constexpr double rotations = 0.7;
  constexpr double hue = 1.7;
  constexpr double gamma = 1.3;  // darkens the noise
  const double level = std::pow(position, gamma);
  const double angle = 2 * pi * (start / 3 + rotations * level);
  const double amplitude = hue * level * (1 - level) / 2;
  const double cosine = amplitude * std::cos(angle);
  const double sine = amplitude * std::sin(angle);
  return to_rgb(level - 0.14861 * cosine + 1.78277 * sine,
                level - 0.29227 * cosine - 0.90649 * sine, level + 1.97294 * cosine);
}

Rgb diverging(double position) {
  const double strength = std::abs(2 * position - 1);
  const double leading = 1.3 * strength;
  const double green = 0.92 * std::pow(strength, 1.4);
  const double trailing = 0.8 * std::pow(strength, 3);
  return position < 0.5 ? to_rgb(trailing, green, leading) : to_rgb(leading, green, trailing);
}

std::size_t index_of(ColourMap map, long level) {
  return plain_inks.size() + static_cast<std::size_t>(map) * levels + level;
}

std::array<Rgb, 256> make_palette() {
  std::array<Rgb, 256> colours{};
  std::copy(plain_inks.begin(), plain_inks.end(), colours.begin());
  for (int level = 0; level < levels; ++level) {
    colours.at(index_of(ColourMap::cubehelix, level)) = cubehelix(level / (levels - 1.0));
    colours.at(index_of(ColourMap::diverging, level)) = diverging(level / (levels - 1.0));
  }
  return colours;
}

}  // namespace

Ink ink_at(ColourMap map, double position) {
  if (std::isnan(position)) return Ink::blank;
  return static_cast<Ink>(
      index_of(map, std::lround(std::clamp(position, 0.0, 1.0) * (levels - 1))));
}

const std::array<Rgb, 256>& palette() {
  static const std::array<Rgb, 256> colours = make_palette();
  return colours;
}

}  // namespace uvflow::preview
