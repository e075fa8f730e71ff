// Arrays as a caller of the library holds them, with the direct sums that they should give.
#pragma once

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "tests/support/oracle.hpp"
#include "uvflow/uvflow.hpp"

namespace uvflow::test {

using Sample = std::complex<float>;

inline std::vector<Sample> random_samples(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<Sample> samples(count);
  for (Sample& sample : samples) sample = {normal(random), normal(random)};
  return samples;
}

// Of the image of one plane, whose origin is in the middle and whose cells are a wavelength apart.
inline double plane_error(std::span<const float> image, int width, int height,
                          const std::function<Value(int u, int v)>& cell) {
  std::vector<Term> terms;
  for (int v = 0; v < height; ++v) {
    for (int u = 0; u < width; ++u)
      terms.push_back({u - std::floor(width / 2.0), v - std::floor(height / 2.0), 0, cell(u, v)});
  }
  return relative_error(image, terms, {width, height, 1.0 / width, 1.0 / height, false});
}

struct Observation {
  static constexpr int rows = 150;
  static constexpr int channels = 3;
  static constexpr double max_w_wavelengths = 400;

  std::vector<double> frequencies_hz{light_speed_m_s * 0.9, light_speed_m_s * 0.95,
                                     light_speed_m_s};
  std::vector<double> uvw_m = std::vector<double>(3 * rows);
  std::vector<Sample> values;
  std::vector<float> weights = std::vector<float>(rows * channels);
  ImageSettings settings{.width = 40, .height = 30, .pixel_rad = 1e-3};

  explicit Observation(unsigned seed) : values(random_samples(rows * channels, seed)) {
    std::mt19937 random(seed);
    for (double& metres : uvw_m) metres = std::uniform_real_distribution(-400.0, 400.0)(random);
    for (float& weight : weights) weight = random() % 4;
  }

  [[nodiscard]] Visibilities arrays() const {
    return {.uvw_m = {uvw_m.data(), {rows, 3}},
            .values = {values.data(), {rows, channels}},
            .weights = {weights.data(), {rows, channels}},
            .frequencies_hz = frequencies_hz};
  }

  [[nodiscard]] double error(std::span<const float> image, int first_rows = rows) const {
    std::vector<Term> terms;
    for (int i = 0; i < first_rows * channels; ++i) {
      const double* at = &uvw_m[i / channels * 3];
      const double scale = frequencies_hz[i % channels] / light_speed_m_s;
      terms.push_back({at[0] * scale, at[1] * scale, at[2] * scale, values[i], weights[i]});
    }
    const Grid grid{settings.width, settings.height, settings.pixel_rad, settings.pixel_rad};
    return relative_error(image, terms, grid, total_weight(terms));
  }
};

// Two points in the image of an observation, whose baselines sample them.
struct TwoPoints {
  static constexpr int bright = 11 * 40 + 27;
  static constexpr int faint = 20 * 40 + 8;

  Observation data{1};
  std::vector<float> pixels_jy = std::vector<float>(1200);

  TwoPoints() {
    pixels_jy[bright] = 2;
    pixels_jy[faint] = 0.5;
    for (int i = 0; i < data.rows * data.channels; ++i)
      data.values[i] = sample(bright, i) + sample(faint, i);
  }

  [[nodiscard]] ModelImage model() const { return {{pixels_jy.data(), {30, 40}}, 1e-3}; }
  [[nodiscard]] Sampling sampling() const { return {data.arrays().uvw_m, data.frequencies_hz}; }

  // The largest, of every `step`th value.
  [[nodiscard]] double error(const Sample* values, int step = 1, float gain = 1) const {
    double most = 0;
    for (const Sample exact : data.values) {
      const double error = std::abs(*values - gain * exact);
      if (!(error <= most)) most = std::isnan(error) ? INFINITY : error;
      values += step;
    }
    return most;
  }

 private:
  [[nodiscard]] Value sample(int pixel, int index) const {
    const double* at = &data.uvw_m[index / data.channels * 3];
    const double l = -(pixel % 40 - 20) * 1e-3;
    const double m = (std::floor(pixel / 40.0) - 15) * 1e-3;
    const double metres = at[0] * l + at[1] * m + at[2] * (std::sqrt(1 - l * l - m * m) - 1);
    const double turns = metres * data.frequencies_hz[index % data.channels] / light_speed_m_s;
    return std::polar<double>(pixels_jy[pixel], 2 * std::numbers::pi * turns);
  }
};

struct Canvas {
  explicit Canvas(Axes sizes) : shape(sizes), pixels(sizes.product(), -1) {}
  MutableView view() { return {pixels.data(), shape}; }
  Images images() { return {view()}; }

  Axes shape;
  std::vector<float> pixels;
};

// The message of the Error that `work` throws, or nothing.
inline std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

#define EXPECT_REFUSED(statement, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal([&] { statement; }))

// As OnEachBackend, but through the shared library alone.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string cause = refusal([&] { imager.emplace(pipeline()); });
    if (cause.empty()) return;
    ASSERT_FALSE(GetParam() == "cuda" && std::getenv("UVFLOW_TEST_REQUIRE_GPU")) << cause;
    GTEST_SKIP() << cause;
  }
  static PipelineSettings pipeline() {
    return {{GetParam() == "cpu" ? DeviceChoice::Kind::cpu : DeviceChoice::Kind::cuda}};
  }

  std::optional<Imager> imager;
};

#define UVFLOW_ON_EACH_DEVICE(Suite)                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& device) { return device.param; })

}  // namespace uvflow::test
