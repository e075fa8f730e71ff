#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/random_planes.hpp"
#include "tests/support/random_visibilities.hpp"

namespace uvflow::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::IsNan;

constexpr int width = 64, height = 56;
constexpr double pixel_rad = 2e-3;
constexpr int bright = (28 + 9) * width + 32 - 13;  // 2 Jy
constexpr int faint = (28 - 6) * width + 32 + 17;   // -0.5 Jy

RandomVisibilities two_sources(double noise_jy, int rows_per_time = 500) {
  RandomVisibilities noise{.rows_per_time = rows_per_time, .max_uv = 130, .max_w = 150};
  noise.fill(1);
  RandomVisibilities data = noise;
  RandomVisibilities other = noise;
  data.observe_point(13 * pixel_rad, 9 * pixel_rad, {2});
  other.observe_point(-17 * pixel_rad, -6 * pixel_rad, {-0.5});
  for (std::size_t i = 0; i < data.samples.size(); ++i) {
    data.samples[i].re += other.samples[i].re + static_cast<float>(noise_jy) * noise.samples[i].re;
    data.samples[i].im += other.samples[i].im + static_cast<float>(noise_jy) * noise.samples[i].im;
  }
  return data;
}

ImageSettings with(const CleanSettings& clean) {
  return {.clean = clean, .width = width, .height = height, .pixel_rad = pixel_rad};
}

std::size_t component_count(const Images& images) {
  const std::span model = images.plane(0, 0, Product::model);
  return std::count_if(model.begin(), model.end(), [](float flux) { return flux != 0; });
}

class Clean : public OnEachBackend {};

TEST_P(Clean, FindsTheSourcesAndLeavesTheImageOfWhatIsLeft) {
  const RandomVisibilities rows = two_sources(0.5, 1500);
  for (const std::size_t memory_bytes : {0, 900 << 10}) {
    ImageSettings settings = with({});
    settings.weighting = {Weighting::Scheme::briggs, 0.5};
    Pipeline imager = make_imager({.memory_bytes = memory_bytes});
    const Images images = image(imager, rows.input(), settings);
    ASSERT_EQ(images.result.error, "");
    const CleanOutcome& outcome = images.result.cleaning.at(0);
    const std::span model = images.plane(0, 0, Product::model);
    const std::span residual = images.plane(0, 0, Product::residual);
    EXPECT_EQ(outcome.stop, CleanStop::noise);
    EXPECT_NEAR(images.plane(0, 0, Product::restored)[bright], 2, 0.02);
    EXPECT_NEAR(images.plane(0, 0, Product::restored)[faint], -0.5, 0.02);
    EXPECT_NEAR(outcome.model_flux, std::accumulate(model.begin(), model.end(), 0.0), 1e-4);
    const double rms =
        std::sqrt(std::inner_product(residual.begin(), residual.end(), residual.begin(), 0.0) /
                  residual.size());
    EXPECT_NEAR(outcome.noise, rms, 0.1 * rms);
    for (const float pixel : residual) ASSERT_LE(std::abs(pixel), 3.15 * outcome.noise);
    EXPECT_EQ(images.result.samples[0].counts[0], rows.samples.size());

    const Grid grid{width, height, pixel_rad, pixel_rad};
    std::vector<Term> terms = rows.terms(Pol::I, grid, settings, {});
    for (int pixel = 0; pixel < width * height; ++pixel) {
      const int row = pixel / width;
      const double l = (32 - pixel % width) * pixel_rad;
      const double m = (row - 28) * pixel_rad;
      for (std::size_t i = 0; model[pixel] != 0 && i < terms.size(); ++i) {
        const double turns =
            terms[i].u * l + terms[i].v * m + terms[i].w * (std::sqrt(1 - l * l - m * m) - 1);
        terms[i].value -= 1.0 * model[pixel] * std::polar(1.0, 2 * pi * turns);
      }
    }
    EXPECT_LT(relative_error(residual, terms, grid, total_weight(terms), 40), 5e-3);
  }
}

TEST_P(Clean, SaysWhyItStopped) {
  Pipeline imager = make_imager();
  const VisibilityInput input = two_sources(0).input();
  const auto outcome_of = [&](const CleanSettings& clean) {
    return image(imager, input, with(clean)).result.cleaning.at(0);
  };
  const CleanOutcome limited = outcome_of({.max_iterations = 7});
  EXPECT_EQ(limited.stop, CleanStop::iterations);
  EXPECT_NEAR(limited.model_flux, 2 * (1 - std::pow(0.9, 7)), 0.02);
  const CleanOutcome fixed = outcome_of({.threshold_jy = 0.01, .auto_threshold_sigma = 0});
  EXPECT_EQ(fixed.stop, CleanStop::threshold);
  EXPECT_NEAR(fixed.peak, 0.0095, 0.00061);
  EXPECT_EQ(outcome_of({.auto_threshold_sigma = 0}).stop, CleanStop::accuracy);
}

TEST_P(Clean, RestoresWithTheBeamGivenEastOfNorth) {
  Pipeline imager = make_imager();
  const double pixel_deg = pixel_rad * 180 / pi;
  const Beam beam{4 * std::sqrt(2) * pixel_deg, 2 * std::sqrt(2) * pixel_deg, 45};
  const Images images = image(imager, two_sources(0).input(), with({.beam = beam}));
  const std::span restored = images.plane(0, 0, Product::restored);
  EXPECT_NEAR(restored[bright], 2, 1e-3);
  EXPECT_NEAR(restored[bright + 2 * width - 2], 1, 1e-3);  // north-east, along the major axis
  EXPECT_NEAR(restored[bright + width + 1], 1, 1e-3);
}

TEST_P(Clean, KeepsToAMaskGivenOrFound) {
  Pipeline imager = make_imager();
  const VisibilityInput input = two_sources(0.5).input();
  CleanMask mask{width, height, 1, 1, std::vector<std::uint8_t>(width * height)};
  mask.allowed[bright] = 1;
  const Images masked = image(imager, input, with({.mask = std::make_shared<CleanMask>(mask)}));
  EXPECT_EQ(component_count(masked), 1);
  EXPECT_NEAR(masked.plane(0, 0, Product::residual)[faint], -0.5, 0.03);

  const Images deep =
      image(imager, input, with({.auto_threshold_sigma = 0.5, .auto_mask_sigma = 6}));
  EXPECT_LT(component_count(deep), 6);
  EXPECT_LT(std::abs(deep.plane(0, 0, Product::residual)[faint]),
            0.53 * deep.result.cleaning.at(0).noise);

  mask.width = 10;
  EXPECT_THAT(image(imager, input, with({.mask = std::make_shared<CleanMask>(mask)})).result.error,
              HasSubstr("the mask is 10 x 56"));
}

TEST_P(Clean, TakesEachPlaneOfACubeOnItsOwn) {
  RandomVisibilities data{.rows_per_time = 400, .correlations = {1, 2}, .max_uv = 130, .max_w = 50};
  data.fill(2).observe_point(13 * pixel_rad, 9 * pixel_rad, {2, -0.25});
  for (std::size_t row = 0; row < data.headers.size(); ++row) {
    data.at(row, 1, 1).weight = 0;
    data.at(row, 2).re *= 3;
    data.at(row, 2).im *= 3;
  }
  ImageSettings settings = with({});
  settings.pols = {Pol::I, Pol::Q};
  settings.channels_out = one_plane_each;
  Pipeline imager = make_imager();
  const Images images = image(imager, data.input(), settings);
  ASSERT_EQ(images.result.cleaning.size(), 6);
  EXPECT_NEAR(images.plane(0, 1, Product::model)[bright], -0.25, 1e-3);
  EXPECT_NEAR(images.plane(1, 0, Product::restored)[bright], 2, 1e-3);
  EXPECT_NEAR(images.plane(2, 0, Product::restored)[bright], 6, 3e-3);
  for (const Product product : {Product::restored, Product::residual}) {
    EXPECT_THAT(images.plane(1, 1, product), Each(IsNan()));
  }
  EXPECT_THAT(images.plane(1, 1, Product::model), Each(0));
}

// So few samples give sidelobes nearly as high as the peak, out to where the PSF is cut off.
TEST_P(Clean, GoesLessDeepWhereItsPsfIsNotTrue) {
  RandomVisibilities data{.time_count = 1, .rows_per_time = 9, .max_uv = 130, .max_w = 150};
  data.fill(3).observe_point(27 * pixel_rad, -22 * pixel_rad, {2});
  data.samples[0].re += 1;
  Pipeline imager = make_imager();
  const Images images =
      image(imager, data.input(),
            with({.major_gain = 1, .threshold_jy = 0.01, .auto_threshold_sigma = 0}));
  ASSERT_EQ(images.result.error, "");
  const std::span model = images.plane(0, 0, Product::model);
  EXPECT_EQ(images.result.cleaning.at(0).stop, CleanStop::threshold);
  EXPECT_NEAR(images.result.cleaning.at(0).model_flux,
              std::accumulate(model.begin(), model.end(), 0.0), 1e-3);
}

TEST_P(Clean, BlanksOnlyTheRestoredPlaneThatHasNoBeam) {
  RandomVisibilities data = two_sources(0);
  for (std::size_t i = 1; i < data.samples.size() / 4; ++i) data.samples[i].weight = 0;
  ImageSettings settings = with({.max_iterations = 20});
  settings.intervals_out = one_plane_each;
  Pipeline imager = make_imager();
  const Images images = image(imager, data.input(), settings);
  ASSERT_EQ(images.result.error, "");
  EXPECT_THAT(images.plane(0, 0, Product::restored), Each(IsNan()));
  EXPECT_NEAR(images.plane(1, 0, Product::restored)[bright], 2, 0.05);
}

// Cells of a source at the corner, whose PSF wraps around, with weights that `weight_of` gives.
RandomPlanes corner_source(const std::function<float(int, int)>& weight_of) {
  RandomPlanes planes{.u = {45, 22, 100},
                      .v = {32, 16, 100},
                      .frame_count = 2,
                      .correlations = {1, 2},
                      .has_weights = true};
  planes.fill(3);
  for (std::vector<float>& numbers : planes.numbers) {
    for (std::size_t i = 0; i < numbers.size() / 3; ++i) {
      const int u = static_cast<int>(i % 45) - 22;
      const int v = static_cast<int>(i / 45 % 32) - 16;
      numbers[3 * i + 2] *= weight_of(u, v);
      const Value value =
          3.0 * numbers[3 * i + 2] * std::polar(1.0, 2 * pi * (u * 21 / 45.0 - v * 15 / 32.0));
      numbers[3 * i] = static_cast<float>(value.real());
      numbers[3 * i + 1] = static_cast<float>(value.imag());
    }
  }
  return planes;
}

TEST_P(Clean, NeedsOnlyMinorCyclesForGriddedPlanes) {
  Pipeline imager = make_imager();
  const RandomPlanes planes =
      corner_source([](int u, int v) { return u * u + v * v < 70 ? 1 : 0; });
  const Images images = image(imager, planes.input(), {.clean = CleanSettings{}});
  ASSERT_EQ(images.result.error, "");
  EXPECT_FALSE(images.pixels.contains(Product::psf));
  EXPECT_NEAR(images.plane(1, 1, Product::model)[45 + 1], 3, 1e-3);
  for (const float pixel : images.plane(1, 1, Product::residual)) ASSERT_LT(std::abs(pixel), 1e-4);
  EXPECT_THAT(
      image(imager, RandomPlanes{}.fill(1).input(), {.clean = CleanSettings{}}).result.error,
      HasSubstr("CLEAN needs weights"));
}

TEST_P(Clean, ReportsDivergenceAndFinishesNothing) {
  // Negative weights give sidelobes that are higher than the peak.
  RandomPlanes planes =
      corner_source([](int u, int v) { return u * u + v * v < 20 ? -4.F : 0.25F; });
  Pipeline imager = make_imager();
  const Images images = image(imager, planes.input(), {.clean = CleanSettings{.gain = 0.5}});
  EXPECT_THAT(images.result.error, HasSubstr("diverged"));
  EXPECT_FALSE(images.finished);
}

UVFLOW_ON_EACH_BACKEND(Clean);

}  // namespace
}  // namespace uvflow::test
