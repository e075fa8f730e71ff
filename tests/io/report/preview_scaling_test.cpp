// How a preview reduces a plane and stretches its values.
#include <gtest/gtest.h>

#include <random>

#include "io/report/preview/stretch.hpp"
#include "io/report/preview/thumbnail.hpp"

namespace uvflow::preview {
namespace {

Thumbnail reduce(const std::vector<float>& pixels, int width, Size limit) {
  const Size plane{width, static_cast<int>(pixels.size()) / width};
  return make_thumbnail(plane, limit, [&](int y, std::span<float> rows) {
    std::copy_n(pixels.begin() + y * width, rows.size(), rows.begin());
  });
}

TEST(Thumbnail, KeepsPointSourcesOfEitherSignAndAveragesNoise) {
  constexpr int side = 397;
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::vector<float> pixels(side * side);
  for (float& pixel : pixels) pixel = noise(random);
  pixels[13 * side + 21] = 8;
  pixels.back() = -7;
  const Thumbnail thumbnail = reduce(pixels, side, {50, 50});
  EXPECT_EQ(thumbnail.cells.at(1 * 50 + 2), 8);
  EXPECT_EQ(thumbnail.cells.back(), -7);
  EXPECT_NEAR(thumbnail.noise, 1, 0.1);
  EXPECT_NEAR(thumbnail.cell_noise, 1.0 / 8, 0.02);
  const auto is_loud = [](float cell) { return std::abs(cell) > 0.6; };
  EXPECT_LT(std::count_if(thumbnail.cells.begin(), thumbnail.cells.end(), is_loud), 30);
}

TEST(Thumbnail, IsBlankOnlyWhereNoPixelIsFinite) {
  const Thumbnail thumbnail = reduce({NAN, INFINITY, -INFINITY, 3}, 4, {2, 1});
  EXPECT_TRUE(std::isnan(thumbnail.cells.at(0)));
  EXPECT_EQ(thumbnail.cells.at(1), 3);
  EXPECT_EQ(thumbnail.least, 3);
  EXPECT_EQ(thumbnail.greatest, 3);
}

TEST(Stretch, SpansThePlaneAndLeavesRoomForFaintStructure) {
  const Stretch stretch({.least = -5, .greatest = 1000, .median = 0, .cell_noise = 1}, false);
  EXPECT_NEAR(stretch.position_of(-5), 0, 1e-12);
  EXPECT_NEAR(stretch.position_of(1000), 1, 1e-12);
  EXPECT_GT(stretch.position_of(5) - stretch.position_of(0), 0.1);
  EXPECT_NEAR(stretch.value_at(stretch.position_of(42)), 42, 1e-9);
}

TEST(Stretch, CentresZeroWhenSymmetric) {
  const Stretch stretch({.least = -1, .greatest = 9, .median = 2, .cell_noise = 1}, true);
  EXPECT_NEAR(stretch.position_of(0), 0.5, 1e-12);
}

TEST(Stretch, CentresAConstant) {
  for (const double value : {0.0, -3.0, 1e30}) {
    const Stretch stretch({.least = value, .greatest = value, .median = value, .cell_noise = 0},
                          false);
    EXPECT_NEAR(stretch.position_of(value), 0.5, 1e-12);
  }
}

TEST(Ticks, AreTheRoundestInTheirRange) {
  EXPECT_EQ(roundest_between(-1, 7), 0);
  EXPECT_DOUBLE_EQ(roundest_between(37, 160), 100);
  EXPECT_DOUBLE_EQ(roundest_between(-0.07, -0.03), -0.05);
  EXPECT_DOUBLE_EQ(roundest_between(1.17, 1.26), 1.2);
}

}  // namespace
}  // namespace uvflow::preview
