#include <gtest/gtest.h>

#include <set>

#include "io/simulate/predictor.hpp"
#include "io/simulate/random.hpp"
#include "kernels/error.hpp"

namespace uvflow::simulate {
namespace {

TEST(SimulatedRandom, IsSplitMix64) {
  EXPECT_EQ(Random(0).uniform(), static_cast<double>(0xe220a8397b1dcdaf >> 11) * 0x1p-53);
}

TEST(SimulatedSky, PointsLieOnDistinctPixelsAboveTheHorizon) {
  for (const FieldOfView& field : {FieldOfView{9, 12, 1e-5}, FieldOfView{501, 400, 0.02}}) {
    const Sky sky = point_sky(field, 60, 3);
    std::set<std::pair<long, long>> pixels;
    for (const Source& source : sky) {
      const double east = source.l / field.pixel_rad, north = source.m / field.pixel_rad;
      EXPECT_NEAR(east, std::round(east), 1e-9);
      EXPECT_NEAR(north, std::round(north), 1e-9);
      EXPECT_LT(std::abs(east), field.width / 2);
      EXPECT_LT(std::abs(north), field.height / 2);
      EXPECT_LT(std::hypot(source.l, source.m), 1);
      EXPECT_LE(source.flux.i_jy, sky[0].flux.i_jy);
      pixels.emplace(std::lround(east), std::lround(north));
    }
    EXPECT_EQ(pixels.size(), 60);
    EXPECT_TRUE(sky[0].l > 0 && sky[0].m > 0 && sky[0].l != sky[0].m);
  }
}

TEST(SimulatedSky, TheGalaxyFitsItsField) {
  for (const FieldOfView& field : {FieldOfView{300, 100, 1e-5}, FieldOfView{512, 512, 0.01}}) {
    for (const Source& source : named_sky("galaxy", field, 0, 0)) {
      EXPECT_LT(std::hypot(source.l, source.m), std::min(1.0, field.height * field.pixel_rad / 2));
    }
  }
}

TEST(SimulatedSky, RefusesTheImpossible) {
  EXPECT_THROW(named_sky("moon", {}, 1, 1), Error);
  EXPECT_THROW(point_sky({2, 2, 1e-5}, 2, 1), Error);
  EXPECT_THROW(point_sky({0, 8, 1e-5}, 1, 1), Error);
  EXPECT_THROW(galaxy_sky({8, 8, NAN}), Error);
  EXPECT_THROW(Predictor({{.l = 0.8, .m = 0.8}}, std::vector{Pol::I}), Error);
  EXPECT_THROW(correlations_of(Basis::linear, 3), Error);
}

TEST(SimulatedSky, AGaussianIsTheSumOfItsPoints) {
  const Source gaussian{2e-4, -1e-4, {3}, 4e-4, 2e-4, 0.5};
  Sky points;
  double total = 0;
  for (int along = -40; along <= 40; ++along) {
    for (int across = -40; across <= 40; ++across) {
      const double a = along * gaussian.major_rad / 10, b = across * gaussian.minor_rad / 10;
      const double height = std::pow(0.5, (along * along + across * across) / 25.0);
      points.push_back({gaussian.l + a * std::sin(0.5) + b * std::cos(0.5),
                        gaussian.m + a * std::cos(0.5) - b * std::sin(0.5),
                        {height}});
      total += height;
    }
  }
  std::array<Visibility, 5> whole, summed;
  Predictor({gaussian}, std::vector{Pol::I}).predict({500, -900, 0}, {100, 600, 0}, whole);
  Predictor(points, std::vector{Pol::I}).predict({500, -900, 0}, {100, 600, 0}, summed);
  for (std::size_t k = 0; k < whole.size(); ++k) {
    EXPECT_LT(std::abs(whole[k][0] - summed[k][0] * (3 / total)), 1e-9);
  }
}

TEST(SimulatedArray, WorkloadsHaveTheirSizes) {
  const ArrayModel snapshot = named_array("snapshot"), track = named_array("track");
  EXPECT_EQ(baselines_m(snapshot).size() * frequencies_hz(snapshot).size(), 6'242'304);
  EXPECT_EQ(baselines_m(track).size() * frequencies_hz(track).size(), 51'609'600);
  EXPECT_DOUBLE_EQ(frequencies_hz(track).back(), 1.4e9);
}

TEST(SimulatedArray, AxesPointEastNorthAndAtTheSource) {
  ArrayModel model = named_array("demo");
  model.declination_deg = 0;
  model.hours = {0, 6, 2};
  const Array array(model);
  const Array::Position &a = array.positions_m()[0], &b = array.positions_m()[1];
  const Uvw transit = array.row(0).uvw_m, setting = array.row(array.row_count() / 2).uvw_m;
  EXPECT_NEAR(transit.u, a[1] - b[1], 1e-9);
  EXPECT_NEAR(transit.v, a[2] - b[2], 1e-9);
  EXPECT_NEAR(transit.w, a[0] - b[0], 1e-9);
  EXPECT_NEAR(setting.w, -transit.u, 1e-9);  // the source is due west
}

TEST(SimulatedArray, IsNearlyFlatToTheZenith) {
  ArrayModel model = named_array("snapshot");
  model.declination_deg = model.latitude_deg;
  for (const Uvw& baseline : baselines_m(model)) ASSERT_LT(std::abs(baseline.w), 20);
}

TEST(SimulatedArray, RefusesTheImpossible) {
  EXPECT_THROW(named_array("vla"), Error);
  for (const auto spoil : std::initializer_list<void (*)(ArrayModel&)>{
           [](ArrayModel& model) { model.antenna_count = 1; },
           [](ArrayModel& model) { model.antenna_count = 2048; },
           [](ArrayModel& model) { model.hours.count = INT32_MAX; },
           [](ArrayModel& model) { model.band_hz.count = 0; },
           [](ArrayModel& model) { model.band_hz.last = 1e6; },
           [](ArrayModel& model) { model.declination_deg = NAN; }}) {
    ArrayModel model = named_array("demo");
    spoil(model);
    EXPECT_THROW(baselines_m(model), Error);
  }
}

}  // namespace
}  // namespace uvflow::simulate
