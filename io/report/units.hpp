// Quantities as people read them. The text is ASCII, whatever the locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/portable.hpp"

namespace uvflow {

inline constexpr double degree_rad = pi / 180;

struct Unit {
  std::string_view name;
  double size = 1;
};

// The natural one of uas, mas, asec, amin and deg. Its size is in radians.
Unit angle_unit_for(double rad);

std::string format_angle(double rad);     // "0.2mas", as the command line takes it; four figures
std::string format_duration(double ms);   // "12.3 ms"
std::string format_frequency(double hz);  // "1.420406 GHz"
std::string format_figure(double value);  // "0.25", "12.3", "1234"
std::string format_count(std::uint64_t count);                    // "1,234,567"
std::string counted(std::uint64_t count, std::string_view noun);  // "1 plane", "1,200 planes"

}  // namespace uvflow
