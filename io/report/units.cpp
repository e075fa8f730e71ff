#include "io/report/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace uvflow {
namespace {

struct UnitRange {
  Unit unit;
  double least = 1;  // the smallest number written in this unit
};

// The first unit, from the largest down, that the value reaches once it is rounded.
Unit unit_for(double value, std::initializer_list<UnitRange> ranges) {
  for (const UnitRange& range : ranges) {
    if (std::abs(value) >= 0.9995 * range.least * range.unit.size) return range.unit;
  }
  return std::prev(ranges.end())->unit;
}

std::string in_unit(double value, const Unit& unit) {
  return fmt::format("{} {}", format_figure(value / unit.size), unit.name);
}

}  // namespace

Unit angle_unit_for(double rad) {
  constexpr double arcsecond_rad = degree_rad / 3600;
  return unit_for(rad, {{{"deg", degree_rad}},
                        {{"amin", degree_rad / 60}},
                        {{"asec", arcsecond_rad}, 0.1},
                        {{"mas", arcsecond_rad * 1e-3}, 0.1},
                        {{"uas", arcsecond_rad * 1e-6}}});
}

std::string format_angle(double rad) {
  const Unit unit = angle_unit_for(rad);
  return fmt::format("{:.4g}{}", rad / unit.size, unit.name);
}

std::string format_duration(double ms) {
  return in_unit(
      ms,
      unit_for(ms,
               {{{"h", 3.6e6}, 2}, {{"min", 6e4}, 2}, {{"s", 1e3}}, {{"ms", 1}}, {{"us", 1e-3}}}));
}

std::string format_frequency(double hz) {
  const Unit unit = unit_for(hz, {{{"GHz", 1e9}}, {{"MHz", 1e6}}, {{"Hz", 1}}});
  return fmt::format("{:.7g} {}", hz / unit.size, unit.name);
}

std::string format_figure(double value) {
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_count(std::uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace uvflow
