#include <gmock/gmock.h>

#include <random>

#include "tests/support/random_visibilities.hpp"

namespace uvflow::test {
namespace {

struct RandomModel {
  int width = 24, height = 19;
  double pixel_rad = 1e-3;
  std::vector<Pol> pols{Pol::I};
  std::vector<double> frequencies_hz;
  std::vector<float> pixels;

  RandomModel& fill(int seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> uniform(-1, 1);
    pixels.resize(std::max<std::size_t>(frequencies_hz.size(), 1) * pols.size() * width * height);
    for (float& pixel : pixels) pixel = random() % 10 == 0 ? uniform(random) : 0;
    return *this;
  }

  [[nodiscard]] SkyModel sky() const {
    const auto bytes = std::as_bytes(std::span(pixels));
    return {
        width,          height,
        pixel_rad,      pols,
        frequencies_hz, records_of({bytes.begin(), bytes.end()}, sizeof(float) * width * height)};
  }

  [[nodiscard]] Value visibility(std::size_t plane, const RandomVisibilities::Header& row,
                                 double hz) const {
    Value sum;
    for (int i = 0; i < width * height; ++i) {
      const double flux = pixels[plane * width * height + i];
      const int x = i % width - width / 2;
      const int y = i / width - height / 2;
      const double l = -x * pixel_rad;
      const double m = y * pixel_rad;
      if (flux == 0 || l * l + m * m >= 1) continue;
      const double delay_s =
          row.u_s * l + row.v_s * m + row.w_s * (std::sqrt(1 - l * l - m * m) - 1);
      sum += flux * std::polar(1.0, 2 * pi * delay_s * hz);
    }
    return sum;
  }
};

std::vector<Value> values_of(Images& images) {
  EXPECT_EQ(images.result.error, "");
  const std::vector<float>& parts = images.pixels[Product::visibilities];
  std::vector<Value> values;
  for (std::size_t i = 0; i < parts.size(); i += 2) values.emplace_back(parts[i], parts[i + 1]);
  return values;
}

std::vector<Value> predict(Pipeline& imager, const VisibilityInput& input, const RandomModel& model,
                           const ImageSettings& settings = {}) {
  Images images;
  imager.predict(input, model.sky(), settings, destination_of(images));
  imager.wait();
  return values_of(images);
}

// `exact` takes a row, a channel and a correlation.
template <typename Exact>
double error_of(const std::vector<Value>& values, const RandomVisibilities& data,
                const Exact& exact) {
  if (values.size() != data.samples.size()) return INFINITY;
  const std::size_t correlations = data.correlations.size();
  const std::size_t channels = data.frequencies_hz.size();
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / 1000) {
    const Value expected = exact(data.headers[i / correlations / channels],
                                 i / correlations % channels, i % correlations);
    error += std::norm(values[i] - expected);
    norm += std::norm(expected);
  }
  return std::sqrt(error / norm);
}

class Prediction : public OnEachBackend {};

TEST_P(Prediction, HoldsEpsilonForEverySampleHoweverLongOrFlagged) {
  Pipeline imager = make_imager();
  int seed = 0;
  for (const double epsilon : {1e-2, 1e-4, 1e-5}) {
    for (const double pixel_rad : {1e-3, 0.013, 0.093}) {
      for (const double reach : {0.2, 0.5, 3.7}) {
        RandomModel model{.width = 20 + seed % 7, .height = 31 - seed % 11, .pixel_rad = pixel_rad};
        RandomVisibilities data{.max_uv = reach / pixel_rad, .flagged_fraction = 0.2};
        data.max_w = seed % 2 == 0 ? data.max_uv : 0;
        data.fill(++seed).headers[0].antenna2 = 1;
        const auto values = predict(imager, data.input(), model.fill(seed), {.epsilon = epsilon});
        EXPECT_LT(error_of(values, data,
                           [&](const auto& row, int channel, int) {
                             return model.visibility(0, row, data.frequencies_hz[channel]);
                           }),
                  epsilon)
            << pixel_rad << " rad, reach " << reach << ", w " << data.max_w;
      }
    }
  }
}

TEST_P(Prediction, HoldsEpsilonForBaselinesNearAPlane) {
  Pipeline imager = make_imager();
  int seed = 0;
  int reprojected = 0;
  for (const double epsilon : {1e-2, 1e-4, 1e-5}) {
    for (const double reach : {0.1, 0.6}) {
      RandomModel model{.width = 140 + seed, .height = 121 - seed, .pixel_rad = 4e-3};
      RandomVisibilities data{.time_count = 1,
                              .max_uv = reach / model.pixel_rad,
                              .max_w = 0.1 * (seed % 3),
                              .w_per_u = 0.5 - 0.2 * seed,
                              .w_per_v = -0.6};
      data.fill(++seed);
      Images images;
      imager.predict(data.input(), model.fill(seed).sky(), {.epsilon = epsilon},
                     destination_of(images));
      imager.wait();
      reprojected += images.result.gridding.value_or(GriddingChoice{}).reprojected ? 1 : 0;
      EXPECT_LT(error_of(values_of(images), data,
                         [&](const auto& row, int channel, int) {
                           return model.visibility(0, row, data.frequencies_hz[channel]);
                         }),
                epsilon)
          << seed;
    }
  }
  EXPECT_GE(reprojected, 3);
}

TEST_P(Prediction, HoldsEpsilonForALoneSourceInACorner) {
  Pipeline imager = make_imager();
  int seed = 0;
  for (const int side : {819, 1024, 1126}) {
    for (const double epsilon : {1e-3, 1e-4}) {
      RandomModel model{.width = side, .height = side, .pixel_rad = 0.4 / side};
      model.pixels.resize(static_cast<std::size_t>(side) * side);
      model.pixels.front() = 1;
      RandomVisibilities data{
          .time_count = 1, .frequencies_hz = {1e9}, .max_uv = 0.48 / model.pixel_rad, .max_w = 200};
      const auto values = predict(imager, data.fill(++seed).input(), model, {.epsilon = epsilon});
      EXPECT_LT(error_of(values, data,
                         [&](const auto& row, int, int) { return model.visibility(0, row, 1e9); }),
                epsilon)
          << side;
    }
  }
}

TEST_P(Prediction, IsTheAdjointOfImaging) {
  Pipeline imager = make_imager();
  for (const bool corrects_w : {true, false}) {
    RandomModel model{.pixel_rad = 0.01};
    RandomVisibilities data{.max_uv = 45, .max_w = 200};
    const VisibilityInput input = data.fill(1).input();
    const ImageSettings settings{
        .width = 24, .height = 19, .pixel_rad = 0.01, .epsilon = 1e-5, .corrects_w = corrects_w};
    const std::vector<Value> values = predict(imager, input, model.fill(1), settings);
    const Images dirty = image(imager, input, settings);
    double over_samples = 0, over_pixels = 0, scale = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [re, im, weight] = data.samples[i];
      over_samples += weight * (Value(re, im) * std::conj(values[i])).real();
      scale += std::norm(1.0 * weight * Value(re, im) * values[i]);
    }
    for (std::size_t i = 0; i < model.pixels.size(); ++i) {
      over_pixels += dirty.plane(0, 0)[i] * dirty.weight_sums[0] * model.pixels[i];
    }
    EXPECT_NEAR(over_samples, over_pixels, 2e-5 * std::sqrt(scale));
  }
}

TEST_P(Prediction, FormsEachCorrelationFromTheNearestPlaneInLittleMemory) {
  RandomModel model{.pols = {Pol::I, Pol::Q, Pol::U, Pol::V},
                    .frequencies_hz = {1.09e9, 5e9, 1.01e9}};
  model.fill(2);
  const Value i(0, 1);
  for (const bool is_linear : {true, false}) {
    RandomVisibilities data{.rows_per_time = 900, .max_w = 2000};
    data.correlations = is_linear ? std::vector{-5, -6, -7, -8} : std::vector{-1, -2, -3, -4};
    Pipeline imager = make_imager({.memory_bytes = is_linear ? 600U << 10 : 0});
    const std::vector<Value> values = predict(imager, data.fill(2).input(), model);
    const auto exact = [&](const auto& row, int channel, int correlation) {
      const auto stokes = [&](int index) {
        // 1.05 GHz is a tie, which goes to the first.
        return model.visibility((channel == 0 ? 8 : 0) + index, row, data.frequencies_hz[channel]);
      };
      const double sign = correlation % 2 == 0 ? 1 : -1;
      if (correlation < 2) return stokes(0) + sign * stokes(is_linear ? 1 : 3);
      return is_linear ? stokes(2) + sign * i * stokes(3) : stokes(1) + sign * i * stokes(2);
    };
    EXPECT_LT(error_of(values, data, exact), 1e-4);
  }
}

TEST_P(Prediction, PrefersTheBandThatHoldsAChannelToANearerCentre) {
  RandomModel model{.frequencies_hz = {0.99e9, 1.06e9}};
  SkyModel sky = model.fill(4).sky();
  sky.widths_hz = {1e6, 130e6};
  RandomVisibilities data{.frequencies_hz = {1e9}};
  Pipeline imager = make_imager();
  Images images;
  imager.predict(data.fill(4).input(), sky, {}, destination_of(images));
  imager.wait();
  EXPECT_NEAR(images.pixels.at(Product::visibilities)[0],
              model.visibility(1, data.headers[0], 1e9).real(), 1e-3);
}

TEST_P(Prediction, RefusesAModelOfOtherFeeds) {
  Pipeline imager = make_imager();
  Images images;
  imager.predict(RandomVisibilities{.correlations = {-5, -6}}.fill(3).input(),
                 RandomModel{.pols = {Pol::RR}}.fill(3).sky(), {}, destination_of(images));
  imager.wait();
  EXPECT_EQ(images.result.error, "a model of RR says nothing of XX, YY");
}

UVFLOW_ON_EACH_BACKEND(Prediction);

}  // namespace
}  // namespace uvflow::test
