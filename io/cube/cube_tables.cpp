#include "io/cube/cube_tables.hpp"

#include <algorithm>

#include "io/fits/checksum.hpp"
#include "io/fits/dates.hpp"
#include "io/fits/header_builder.hpp"

namespace uvflow {
namespace {

template <typename Value, typename OfRow>
TableColumn column(const char* name, const char* unit, std::size_t rows, OfRow of_row) {
  std::vector<Value> values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = static_cast<Value>(of_row(row));
  return {name, std::move(values), unit};
}

// Each row's index along an axis that advances every `stride` rows.
TableColumn index_column(const char* name, std::size_t rows, std::size_t stride,
                         std::size_t length) {
  return column<std::int32_t>(name, "", rows, [=](auto row) { return row / stride % length; });
}

std::vector<std::byte> sealed_table(const std::string& name, std::size_t rows,
                                    std::span<const TableColumn> columns, HeaderBuilder cards) {
  add_checksum_cards(cards);
  std::vector<std::byte> table = binary_table_bytes(name, rows, columns, cards);
  seal(table);
  return table;
}

}  // namespace

std::vector<std::byte> planes_table(const CubeShape& shape, std::vector<double> weight_sums) {
  const std::size_t rows = shape.frame_count;
  const std::size_t channels = std::max<std::size_t>(shape.channels_hz.size(), 1);
  std::vector<TableColumn> columns;
  const auto add = [&](const char* name, const char* unit, auto of_row) {
    columns.push_back(column<double>(name, unit, rows, of_row));
  };
  if (const auto& hz = shape.channels_hz; !hz.empty()) {
    columns.push_back(index_column("CHAN", rows, 1, channels));
    add("FREQ", "Hz", [&](auto row) { return hz[row % channels].centre; });
    add("BANDWIDTH", "Hz", [&](auto row) { return hz[row % channels].width; });
  }
  if (const auto& jd = shape.intervals_jd; !jd.empty()) {
    columns.push_back(index_column("INTERVAL", rows, channels, jd.size()));
    add("MJD", "d", [&](auto row) { return jd[row / channels].centre - mjd_zero_jd; });
    add("DURATION", "s", [&](auto row) { return jd[row / channels].width * seconds_per_day; });
  }
  columns.push_back({"WEIGHT", std::move(weight_sums)});
  return sealed_table("PLANES", rows, columns, {});
}

std::vector<std::byte> beams_table(const CubeLayout& layout,
                                   std::span<const std::optional<Beam>> beams) {
  const std::size_t rows = beams.size();
  const std::size_t channels = layout.channel_count();
  const std::size_t pols = layout.pol_count();
  const auto beam = [&](std::size_t row) { return beams[row].value_or(Beam{}); };
  std::vector<TableColumn> columns{
      column<float>("BMAJ", "arcsec", rows, [&](auto row) { return beam(row).major_deg * 3600; }),
      column<float>("BMIN", "arcsec", rows, [&](auto row) { return beam(row).minor_deg * 3600; }),
      column<float>("BPA", "deg", rows, [&](auto row) { return beam(row).angle_deg; }),
      index_column("CHAN", rows, 1, channels), index_column("POL", rows, channels, pols)};
  if (rows > channels * pols) {
    columns.push_back(index_column("INTERVAL", rows, channels * pols, rows));
  }
  HeaderBuilder cards;
  cards.add("EXTVER", 1);
  cards.add("NCHAN", channels);
  cards.add("NPOL", pols);
  return sealed_table("BEAMS", rows, columns, cards);
}

}  // namespace uvflow
