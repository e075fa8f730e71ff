#include <gtest/gtest.h>

#include <random>

#include "tests/io/cube/gaussian_psf.hpp"

namespace uvflow::test {
namespace {

const CubeShape square{101, 90, degree_rad, degree_rad};

std::optional<Beam> fit(const std::vector<float>& psf, const CubeShape& shape = square) {
  return fit_beam(psf, ByteOrder::native, shape);
}

template <typename Profile>
std::vector<float> psf_of(Profile profile) {
  std::vector<float> pixels;
  for (int y = -45; y < 45; ++y) {
    for (int x = -50; x <= 50; ++x) pixels.push_back(profile(x, y));
  }
  return pixels;
}

TEST(BeamFit, RecoversGaussiansFromBarelySampledToWiderThanTheImage) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  for (int trial = 0; trial < 200; ++trial) {
    CubeShape shape = square;
    shape.pixel_y_rad *= 0.4 + 0.6 * unit(random);
    const double minor = 1.3 * std::pow(100, unit(random));
    const double major = std::min(400.0, minor * 1.1 * std::pow(15, unit(random)));
    const Beam truth{major, minor, 180 * unit(random) - 90};
    const Beam beam = fit(gaussian_psf(shape, truth), shape).value();
    SCOPED_TRACE(testing::Message() << major << " x " << minor << " at " << truth.angle_deg);
    EXPECT_NEAR(beam.major_deg / major, 1, 1e-2);
    EXPECT_NEAR(beam.minor_deg / minor, 1, 1e-2);
    EXPECT_NEAR(std::remainder(beam.angle_deg - truth.angle_deg, 180), 0, 0.1);
  }
}

TEST(BeamFit, UpAndToTheLeftIsEastOfNorth) {
  const auto ridge = [](int x, int y) {
    return std::exp(-(x + y) * (x + y) / 8.0 - (x - y) * (x - y) / 80.0);
  };
  EXPECT_NEAR(fit(psf_of(ridge)).value().angle_deg, 45, 1e-3);
}

TEST(BeamFit, IgnoresGratingLobes) {
  const auto grating = [](int x, int y) {
    return (1 + std::cos(x * pi / 6)) * (1 + std::cos(y * pi / 10)) / 4;
  };
  const Beam beam = fit(psf_of(grating)).value();
  EXPECT_NEAR(beam.major_deg, 10, 0.3);
  EXPECT_NEAR(beam.minor_deg, 6, 0.2);
}

TEST(BeamFit, OneBrightPixelIsAboutOnePixelWide) {
  const Beam beam = fit(psf_of([](int x, int y) { return x == 0 && y == 0 ? 1 : -0.1; })).value();
  EXPECT_NEAR(beam.major_deg, 1, 0.25);
  EXPECT_NEAR(beam.minor_deg, 1, 0.25);
}

TEST(BeamFit, BlankFlatAndFringePlanesHaveNoBeam) {
  for (const float level : {NAN, 0.F, 1.F}) {
    EXPECT_FALSE(fit(psf_of([=](int, int) { return level; })));
  }
  EXPECT_FALSE(fit(psf_of([](int x, int) { return std::cos(0.3 * x); })));
  EXPECT_FALSE(fit(psf_of([](int x, int y) { return std::cos(0.3 * x + 0.17 * y); })));
  EXPECT_FALSE(fit({1}, {1, 1, degree_rad, degree_rad}));
}

TEST(BeamFit, OnlyAnElongatedBeamsAngleCounts) {
  EXPECT_TRUE(same_beam({2, 2, 10}, {2, 2, -70}));
  EXPECT_TRUE(same_beam({3, 2, 90}, {3, 2, -90}));
  EXPECT_FALSE(same_beam({3, 2, 10}, {3, 2, 11}));
}

}  // namespace
}  // namespace uvflow::test
