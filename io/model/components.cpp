#include "io/model/components.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {
namespace {

using uvfits::Column;
using uvfits::Table;

constexpr std::size_t max_components = 10'000'000;

Column read_in_unit(const Table& table, std::string_view column, std::string_view unit) {
  const std::string stated = table.fits().keyword(fmt::format("TUNIT{}", table.require(column)));
  if (!stated.empty() && !stated.starts_with(unit)) {
    throw Error(fmt::format("the AIPS CC table's {} is in '{}', and not {}", column, stated, unit));
  }
  return table.numbers(column);
}

// AIPS gives a component's size and type columns of their own, and Obit packs them into PARMS.
void require_points(const Table& table) {
  constexpr int point = 0, gaussian = 1;
  const bool is_packed = table.find("PARMS").has_value();
  const Column sizes = table.numbers_or(0, is_packed ? "PARMS" : "MAJOR AX", is_packed ? 4 : 1);
  const Column types = is_packed ? sizes : table.numbers_or(point, "TYPE OBJ");
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const int type = types.whole(row, is_packed ? 3 : 0);
    if (type == point || (type == gaussian && sizes.at(row) == 0)) continue;
    throw Error(fmt::format("AIPS CC component {} is {}, but only points are supported", row + 1,
                            type == gaussian ? "a Gaussian" : fmt::format("of type {}", type)));
  }
}

std::int64_t whole_pixels(double offset_deg, double pixel_rad, std::size_t row) {
  const double pixels = offset_deg * pi / 180 / pixel_rad;
  if (!(std::abs(pixels) <= max_image_side)) {
    throw Error(fmt::format("AIPS CC component {} is {:g} pixels from the centre, which is too far",
                            row + 1, pixels));
  }
  // Difmap merges components in single precision, which moves them by thousandths of a pixel.
  const double miss = std::abs(pixels - std::round(pixels));
  if (miss > 0.01) {
    throw Error(fmt::format(
        "AIPS CC component {} is {:.2g} pixels off the image's grid, which is not supported",
        row + 1, miss));
  }
  return std::llround(pixels);
}

}  // namespace

std::vector<Component> read_components(const Table& table, double pixel_x_rad, double pixel_y_rad) {
  table.limit_rows(max_components);
  if (table.row_count() == 0) throw Error("the AIPS CC table has no components");
  require_points(table);
  const Column flux_jy = read_in_unit(table, "FLUX", "JY");
  const Column east_deg = read_in_unit(table, "DELTAX", "DEG");
  const Column north_deg = read_in_unit(table, "DELTAY", "DEG");
  std::vector<Component> components;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (!is_finite(static_cast<float>(flux_jy.at(row)))) {
      throw Error(fmt::format("AIPS CC component {} has a flux that is not finite", row + 1));
    }
    components.push_back({-whole_pixels(east_deg.at(row), pixel_x_rad, row),
                          whole_pixels(north_deg.at(row), pixel_y_rad, row), flux_jy.at(row)});
  }
  return components;
}

}  // namespace uvflow
