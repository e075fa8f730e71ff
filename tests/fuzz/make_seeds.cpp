// Saves a small input of each form into the current folder.

#include "tests/support/fits_builder.hpp"
#include "tests/support/uvfits_builder.hpp"

namespace uvflow::test {
namespace {

void save_planes() {
  FitsImage planes{.cards = {{"OBSRA", 10.0},
                             {"OBSDEC", -20.0},
                             {"DATE-OBS", "2023-02-25"},
                             {"MJDREF", 60000.0},
                             {"CUNIT2", "lambda"}}};
  planes.add_axis("COMPLEX", 3).add_axis("UU", 4, 0, 3, 50).add_axis("VV", 3, 0, 2, -40);
  planes.add_axis("STOKES", 2).add_axis("FREQ", 2, 1e9, 1, 1e6).add_axis("TIME", 2);
  for (std::size_t i = 0; i < planes.size(); ++i) planes.values.push_back(i % 7);
  save_fits("planes", planes);
  save_fits("scaled", planes, {.bitpix = 16, .scale = 0.25, .blank = -1, .extension = true});
  save_fits("gzipped", planes, {.gzip = true});
  save_fits("tiled", planes, {.bitpix = 32, .tile = {3, 4, 3, 1, 1, 1}});
  save_fits("bare", {.axes = {2, 4, 4}});
}

void save_visibilities() {
  UvfitsBuilder file{.correlations = {-1, -2}, .channel_count = 2, .band_count = 2};
  file.setups = {{1, {0, 2e7}, {1e6, -1e6}, {1, -1}}, {2, {5e7, 9e7}, {2e6, 2e6}, {1, 1}}};
  file.sources = {{1, "one", 24, 33}, {2, "two", 200, -5}};
  file.antenna_table_date = "2023-02-25";
  file.flag_tables = {
      {{.antennas = {2, 0}, .days = {0.1, 0.2}, .channels = {1, 1}}, {.source = 2}}};
  for (int i = 0; i < 6; ++i) {
    file.rows.push_back({1e-7 * i, 2e-7, -1e-7, 0.125 * (i % 3), 1 + i % 2, 3, 1, 1 + i / 4,
                         1 + i % 2, std::vector<UvSample>(8, {{1, 2}})});
  }
  file.save("groups");
  file.bitpix = 32;
  file.antennas = UvAntennas::separate;
  file.save("integers");
  file.form = UvForm::table;
  file.save("table");
  file.form = UvForm::compressed_table;
  file.save("compressed");
}

}  // namespace
}  // namespace uvflow::test

int main() {
  uvflow::test::save_planes();
  uvflow::test::save_visibilities();
}
