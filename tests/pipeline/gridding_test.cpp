// How near gridded images come to the direct sum.

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "tests/pipeline/visibility_cases.hpp"

namespace uvflow::test {
namespace {

using testing::ElementsAre;

class GriddedSamples : public OnEachBackend {};

TEST_P(GriddedSamples, HoldEpsilonForAnySizeFieldAndW) {
  Pipeline imager = make_imager();
  std::mt19937 random(1);
  const std::vector<std::pair<int, int>> sizes{{32, 32}, {33, 47}, {100, 21},
                                               {7, 64},  {1, 1},   {128, 128}};
  std::set<WMethod> methods;
  for (const double epsilon : {1e-2, 1e-3, 1e-4, 1e-5}) {
    for (const auto& [width, height] : sizes) {
      for (const double w_per_uv : {0.0, 0.02, 1.0}) {
        const double field_rad = std::array{0.02, 0.3, 2.2}[random() % 3];
        const ImageSettings settings{
            .psf = true,
            .width = width,
            .height = height,
            .pixel_rad = std::min(1.0, field_rad / std::max(width, height)),
            .epsilon = epsilon};
        // Some samples lie past the edge of the grid, and others wrap around it.
        RandomVisibilities data{.max_uv = 0.55 / settings.pixel_rad, .flagged_fraction = 0.1};
        data.max_w = w_per_uv * data.max_uv;
        const Images images = image(imager, data.fill(random()).input(), settings);
        ASSERT_EQ(images.result.error, "");
        EXPECT_LT(data.worst_error(images, settings, 0, {}, 150), epsilon)
            << width << " x " << height << ", field " << field_rad << ", w " << data.max_w;
        methods.insert(images.result.gridding.value_or(GriddingChoice{}).w_method);
      }
    }
  }
  EXPECT_THAT(methods, ElementsAre(WMethod::negligible, WMethod::interpolated, WMethod::stacked));
}

TEST_P(GriddedSamples, HoldEpsilonWhenTheyLieNearAPlane) {
  Pipeline imager = make_imager();
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  int reprojected = 0;
  for (int trial = 0; trial < 36; ++trial) {
    const int width = 150 + static_cast<int>(random() % 250);
    const int height = trial % 5 == 0 ? 9 : 150 + static_cast<int>(random() % 250);
    const ImageSettings settings{
        .psf = true,
        .width = width,
        .height = height,
        .pixel_rad = (0.55 + 0.25 * uniform(random)) / std::max(width, height),
        .epsilon = std::array{1e-2, 1e-3, 1e-4, 1e-5}[trial % 4],
        .channels_out = 1 + trial % 2 * 2};
    RandomVisibilities data{.max_uv = (0.3 + 0.25 * uniform(random)) / settings.pixel_rad,
                            .max_w = std::array{0.0, 3.0, 40.0}[trial % 3],
                            .flagged_fraction = 0.1,
                            .w_per_u = 0.6 * uniform(random),
                            .w_per_v = 0.6 * uniform(random)};
    const Images images = image(imager, data.fill(random()).input(), settings);
    const int frame = settings.channels_out - 1;
    const auto selected = [&](int, int channel) { return frame == 0 || channel == frame; };
    EXPECT_LT(data.worst_error(images, settings, frame, selected, 150), settings.epsilon) << trial;
    reprojected += images.result.gridding.value_or(GriddingChoice{}).reprojected ? 1 : 0;
  }
  EXPECT_GE(reprojected, 12);
}

// The visibility of a source at (l, m) is exp(+2πi (u l + v m + w (n - 1))), as UVFITS stores it.
// East is to the left, and with the w term corrected the source has its full flux.
TEST_P(GriddedSamples, PutAPolarisedNorthEasternSourceUpAndToTheLeft) {
  const double i = 2, q = 0.5, u = -0.3, v = 0.1;
  const std::vector<std::pair<std::vector<int>, std::vector<Value>>> feeds{
      {{-5, -6, -7, -8}, {i + q, i - q, Value(u, v), Value(u, -v)}},
      {{-1, -2, -3, -4}, {i + v, i - v, Value(q, u), Value(q, -u)}}};
  Pipeline imager = make_imager();
  for (const auto& [correlations, flux] : feeds) {
    RandomVisibilities data{.correlations = correlations, .max_uv = 40, .max_w = 60};
    data.fill(2).observe_point(0.20, 0.11, flux);
    ImageSettings settings{.pols = iquv, .width = 64, .height = 64, .pixel_rad = 0.01};
    const Images images = image(imager, data.input(), settings);
    const int source = (32 + 11) * 64 + 32 - 20;
    for (int pol = 0; pol < 4; ++pol) {
      EXPECT_NEAR(images.plane(0, pol)[source], (std::array{i, q, u, v}[pol]), 3e-4);
    }
    settings.corrects_w = false;
    const Images flat = image(imager, data.input(), settings);
    EXPECT_LT(flat.plane(0, 0)[source], i / 2);
    EXPECT_LT(data.worst_error(flat, settings), 1e-4);
  }
}

TEST_P(GriddedSamples, HoldEpsilonOverManyWindowsOfW) {
  RandomVisibilities data{.max_uv = 12, .max_w = 150};
  const ImageSettings settings{.width = 50, .height = 60, .pixel_rad = 0.041, .epsilon = 1e-5};
  Pipeline imager = make_imager();
  const Images images = image(imager, data.fill(3).input(), settings);
  EXPECT_GT(images.result.gridding.value_or(GriddingChoice{}).w_terms, 200);
  EXPECT_LT(data.worst_error(images, settings), 1e-5);
}

TEST_P(GriddedSamples, HoldEpsilonWithTenMillionSamplesInADenseCore) {
  RandomVisibilities data{.time_count = 10, .rows_per_time = 8000, .max_uv = 100, .max_w = 100};
  data.frequencies_hz.resize(128);
  for (int i = 0; i < 128; ++i) data.frequencies_hz[i] = 1e9 + 1e6 * i;
  data.fill(4);
  for (std::size_t row = 0; row < data.headers.size(); row += 100) {
    data.headers[row].u_s *= 450;
    data.headers[row].v_s *= 450;
  }
  data.observe_point(1e-4, -2e-4, {1});
  // The core covers a few cells, so each sums millions of nearly equal values.
  const ImageSettings settings{.width = 4096, .height = 4096, .pixel_rad = 1e-5, .epsilon = 1e-5};
  Pipeline imager = make_imager();
  const Images images = image(imager, data.input(), settings);
  EXPECT_GE(count_of(images, Fate::used), 10'000'000);
  EXPECT_LT(data.worst_error(images, settings, 0, {}, 24), 1e-5);
}

// Equal addends round the same way every time, so their errors grow in step rather than at random.
TEST_P(GriddedSamples, HoldEpsilonWhenMostSamplesAreIdentical) {
  RandomVisibilities data{.rows_per_time = 100'000, .frequencies_hz = {1e9}, .max_w = 3000};
  data.fill(13);
  for (std::size_t row = 3; row < data.headers.size(); ++row) {
    data.headers[row] = data.headers[row % 3];
    data.at(row, 0) = data.at(row % 3, 0);
  }
  ImageSettings settings = small;
  settings.epsilon = 1e-5;
  Pipeline imager = make_imager();
  EXPECT_LT(data.worst_error(image(imager, data.input(), settings), settings, 0, {}, 24), 1e-5);
}

UVFLOW_ON_EACH_BACKEND(GriddedSamples);

}  // namespace
}  // namespace uvflow::test
