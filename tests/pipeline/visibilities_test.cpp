// Which samples reach which image, and with what weights.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "tests/pipeline/visibility_cases.hpp"

namespace uvflow::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

class Visibilities : public OnEachBackend {};

TEST_P(Visibilities, AreWeightedTaperedAndCutAsDefined) {
  RandomVisibilities data{.rows_per_time = 400,
                          .correlations = {-1, -2, -3, -4},
                          .max_uv = 520,
                          .max_w = 300,
                          .flagged_fraction = 0.15};
  const VisibilityInput input = data.fill(5).input();
  Pipeline imager = make_imager();
  using Scheme = Weighting::Scheme;
  for (const Weighting weighting :
       {Weighting{}, {Scheme::uniform}, {Scheme::briggs, -0.5}, {Scheme::briggs, 1}}) {
    ImageSettings settings{.pols = iquv,
                           .psf = true,
                           .width = 23,
                           .height = 30,
                           .pixel_rad = 1e-3,
                           .weighting = weighting};
    EXPECT_LT(data.worst_error(image(imager, input, settings), settings, 0, {}, 40), 1e-4);
    settings.taper_rad = 3e-3;
    settings.uv_wavelengths.min = 80;
    settings.uv_metres.max = 110;
    const Images images = image(imager, input, settings);
    EXPECT_LT(data.worst_error(images, settings, 0, {}, 40), 1e-4);
    EXPECT_GT(count_of(images, Fate::outside_uv_range), 0);
  }
}

// Stores the channels of several bands interleaved, so that no run may cross from one to the next.
void interleave_bands(VisibilityInput& input, int bands) {
  RowLayout& layout = input.layout;
  layout.band_count = bands;
  layout.channels_per_band /= bands;
  for (SampleArray* array : {&layout.values, &layout.weights}) {
    array->band_stride = array->channel_stride;
    array->channel_stride *= bands;
  }
  const auto stored = input.setups[0].channels;
  for (std::size_t i = 0; i < stored.size(); ++i)
    input.setups[0].channels[i % bands * layout.channels_per_band + i / bands] = stored[i];
}

TEST_P(Visibilities, GiveTheDirectSumAndTheirCountWhateverTheLengthOfABand) {
  Pipeline imager = make_imager();
  std::mt19937 random(1);
  int trial = 0;
  for (const int channels : {1, 15, 16, 17, 100, 255, 256, 257, 530}) {
    for (const int bands : {1, 2}) {
      RandomVisibilities data{.time_count = 2,
                              .rows_per_time = 4 + 600 / channels,
                              .frequencies_hz = std::vector<double>(bands * channels),
                              .correlations = {-5, -6, -7, -8},
                              .max_uv = 520,
                              .max_w = 300,
                              .flagged_fraction = 0.1};
      for (int i = 0; i < bands * channels; ++i) data.frequencies_hz[i] = 1e9 + 4e5 * i;
      data.fill(random());
      data.headers[1].antenna2 = data.headers[1].antenna1;
      for (int i = 0; i < 20; ++i) {
        data.samples[random() % data.samples.size()].re = INFINITY;
        data.samples[random() % data.samples.size()].weight = i % 2 == 0 ? INFINITY : 0;
      }
      VisibilityInput input = data.input();
      interleave_bands(input, bands);

      ImageSettings settings = small;
      settings.pols = {Pol::I, Pol::V, Pol::YY};
      settings.weighting.scheme = static_cast<Weighting::Scheme>(++trial % 3);
      settings.uv_wavelengths.min = 50;
      settings.uv_metres.max = 130;
      const Images images = image(imager, input, settings);
      SCOPED_TRACE(testing::Message() << bands << " bands of " << channels);
      EXPECT_LT(data.worst_error(images, settings, 0, {}, 20), 1e-4);
      const Grid grid{small.width, small.height, small.pixel_rad, small.pixel_rad};
      EXPECT_EQ(count_of(images, Fate::used, 2), data.terms(Pol::YY, grid, settings, {}).size());
    }
  }
}

TEST_P(Visibilities, AreEachAccountedFor) {
  RandomVisibilities data;
  data.fill(6);
  data.headers[0].antenna2 = data.headers[0].antenna1;
  data.headers[1].w_s = NAN;
  data.headers[2].u_s = 1e-6;
  data.at(3, 0).weight = 0;
  data.at(3, 1).weight = INFINITY;
  data.at(4, 0).weight = NAN;
  data.at(4, 1).im = INFINITY;
  VisibilityInput input = data.input();
  input.flags = {{.first_jd = data.jd_of(2), .last_jd = data.jd_of(2), .last_channel = 0}};
  ImageSettings settings = small;
  settings.channels = {{0, 1}};
  Pipeline imager = make_imager();
  const Images images = image(imager, input, settings);
  // used, not selected, autocorrelation, flagged, not finite, flag table, uv range, too long
  EXPECT_THAT(images.result.samples.at(0).counts, ElementsAre(340, 200, 2, 3, 3, 50, 0, 2));
}

TEST_P(Visibilities, HonourEveryMatchingFlagRule) {
  RandomVisibilities data{.time_count = 30, .rows_per_time = 35, .correlations = {-5, -6, -7, -8}};
  VisibilityInput input = data.fill(7).input();
  std::mt19937 random(7);
  for (int i = 0; i < 60; ++i) {
    const int first = static_cast<int>(random() % 30);
    const int last = first + static_cast<int>(random() % (i % 10 == 0 ? 20 : 2));
    const int antenna = 1 + static_cast<int>(random() % 12);
    const int partner = i % 2 == 0 ? 0 : 1 + static_cast<int>(random() % 5);
    const int channel = static_cast<int>(random() % 3);
    const int correlation = static_cast<int>(random() % 4);
    input.flags.push_back({.first_jd = data.jd_of(first),
                           .last_jd = data.jd_of(last),
                           .antenna1 = antenna,
                           .antenna2 = partner,
                           .first_channel = channel,
                           .correlations = 1U << correlation});
    for (int row = first * 35; row < std::min(last + 1, 30) * 35; ++row) {
      const std::set<double> pair{data.headers[row].antenna1, data.headers[row].antenna2};
      const bool matches = partner == 0 ? pair.contains(antenna)
                                        : pair == std::set<double>{1.0 * antenna, 1.0 * partner};
      for (int c = channel; c < 3 && matches; ++c) data.at(row, c, correlation).weight = 0;
    }
  }
  ImageSettings settings = small;
  settings.pols = iquv;
  Pipeline imager = make_imager();
  const Images images = image(imager, input, settings);
  EXPECT_GT(count_of(images, Fate::flag_table), 100);
  EXPECT_LT(data.worst_error(images, settings, 0, {}, 50), 1e-4);
}

TEST_P(Visibilities, MakeCubesWhetherOrNotTheyFitInMemory) {
  RandomVisibilities data{
      .time_count = 6, .rows_per_time = 900, .correlations = {-5, -6}, .max_w = 900};
  data.frequencies_hz.resize(12);
  for (int i = 0; i < 12; ++i) data.frequencies_hz[i] = 1.2e9 - 1e7 * i;
  const VisibilityInput input = data.fill(8).input();
  for (const std::size_t memory_bytes : {0, 1 << 20, 300 << 10}) {
    Pipeline imager = make_imager({.memory_bytes = memory_bytes});
    for (const auto& split : {std::pair{1, 1}, {12, 1}, {1, 6}, {3, 2}}) {
      const int channels = split.first;
      const int intervals = split.second;
      const ImageSettings settings{.pols = {Pol::I, Pol::Q},
                                   .width = 30,
                                   .height = 24,
                                   .pixel_rad = 1e-3,
                                   .weighting = {Weighting::Scheme::briggs, 0},
                                   .channels_out = channels == 12 ? one_plane_each : channels,
                                   .intervals_out = intervals};
      const Images images = image(imager, input, settings);
      ASSERT_EQ(images.result.error, "");
      EXPECT_EQ(count_of(images, Fate::used, 1), 6 * 900 * 12);
      for (int frame = 0; frame < channels * intervals; ++frame) {
        // Output channels rise in frequency, and these fall.
        const auto selected = [&](int time, int channel) {
          return time * intervals / 6 * channels + (11 - channel) * channels / 12 == frame;
        };
        EXPECT_LT(data.worst_error(images, settings, frame, selected, 24), 1e-4)
            << memory_bytes << " bytes, " << channels << " x " << intervals << ", frame " << frame;
      }
    }
    if (memory_bytes > 0) {
      EXPECT_LE(imager.peak_device_bytes(), memory_bytes);
    }
  }
}

TEST_P(Visibilities, MakeThousandsOfSnapshotsAndBlankTheEmptyOnes) {
  RandomVisibilities data{
      .time_count = 2100, .rows_per_time = 6, .frequencies_hz = {1e9}, .max_w = 400};
  data.fill(9);
  // One lies among others, and the last group of frames is empty throughout.
  for (int row = 0; row < 2100 * 6; ++row) {
    if (row / 6 == 7 || row / 6 >= 2048) data.at(row, 0).weight = 0;
  }
  const ImageSettings settings{
      .width = 16, .height = 16, .pixel_rad = 1e-3, .intervals_out = one_plane_each};
  Pipeline imager = make_imager();
  const Images images = image(imager, data.input(), settings);
  ASSERT_EQ(images.result.shape.frame_count, 2100);
  EXPECT_DOUBLE_EQ(images.result.shape.intervals_jd[1500].centre, data.jd_of(1500));
  for (const int frame : {0, 6, 8, 1023, 1024, 2047}) {
    EXPECT_LT(
        data.worst_error(images, settings, frame, [&](int time, int) { return time == frame; }),
        1e-4);
  }
  for (const int frame : {7, 2048, 2099}) EXPECT_THAT(images.plane(frame, 0), Each(IsNan()));
  EXPECT_EQ(images.result.blank_planes, 53);
}

TEST_P(Visibilities, AreSelectedByChannelAndTime) {
  RandomVisibilities data{.time_count = 6};
  const VisibilityInput input = data.fill(10).input();
  ImageSettings settings = small;
  settings.channels = {{0, 0}, {2, 2}};
  settings.times = {{1, 2}, {4, 4}};
  Pipeline imager = make_imager();
  const Images images = image(imager, input, settings);
  const auto selected = [](int time, int channel) {
    return channel != 1 && (time == 1 || time == 2 || time == 4);
  };
  EXPECT_LT(data.worst_error(images, settings, 0, selected), 1e-4);
  EXPECT_EQ(count_of(images, Fate::not_selected), 900 - 300);
  settings.times = {{0, 6}};
  EXPECT_THAT(image(imager, input, settings).result.error,
              HasSubstr("no time 6: they run from 0 to 5"));
  settings.times = {};
  settings.channels_out = 3;
  EXPECT_THAT(image(imager, input, settings).result.error, HasSubstr("3 planes from 2 channels"));
}

TEST_P(Visibilities, ChooseAWellSampledImageAndTheHandThatHasData) {
  RandomVisibilities data{.correlations = {-5, -6}, .max_uv = 5000, .max_w = 100};
  data.fill(11);
  for (std::size_t i = 0; i < data.samples.size(); i += 2) data.samples[i].weight = 0;
  Pipeline imager = make_imager();
  const Images images = image(imager, data.input());
  const CubeShape& shape = images.result.shape;
  EXPECT_THAT(shape.pols, ElementsAre(Pol::YY));
  EXPECT_EQ(count_of(images, Fate::used), 600);
  const double pixels_per_fringe =
      1 / (shape.pixel_x_rad * imager.survey(data.input(), {}).max_uv_wavelengths);
  EXPECT_NEAR(pixels_per_fringe, 4.25, 0.25);
  EXPECT_DOUBLE_EQ(shape.intervals_jd.at(0).centre, (data.jd_of(0) + data.jd_of(3)) / 2);
  EXPECT_LT(data.worst_error(images, {}), 1e-4);
}

TEST_P(Visibilities, ThatCannotBeImagedAreRefusedWithTheCause) {
  RandomVisibilities data{.correlations = {-5, -6}};
  const VisibilityInput input = data.fill(12).input();
  Pipeline imager = make_imager();
  const auto error_with = [&](const VisibilityInput& rows, const ImageSettings& settings) {
    const Images images = image(imager, rows, settings);
    EXPECT_FALSE(images.finished);
    return images.result.error;
  };
  EXPECT_THAT(error_with(input, {.pols = {Pol::V}}), HasSubstr("can give I, Q, XX, YY"));
  EXPECT_THAT(error_with(input, {.pixel_rad = 1}), HasSubstr("600 too long for the pixel size"));
  EXPECT_THAT(
      error_with(input,
                 {.pols = {Pol::I}, .width = 8, .height = 8, .pixel_rad = 1, .channels_out = 3}),
      HasSubstr("no usable samples"));
  EXPECT_THAT(error_with(input, {.epsilon = 1e-9}), HasSubstr("epsilon"));
  EXPECT_THAT(error_with(input, {.width = 8, .height = 8, .taper_rad = 3}),
              HasSubstr("600 outside the uv range or taper"));
  data.at(0, 0, 0).weight = data.at(0, 0, 1).weight = 1e36F;
  EXPECT_THAT(error_with(data.input(), small), HasSubstr("the weights sum to 1e+36"));
  data.headers[5].w_s = 1e3;
  EXPECT_THAT(error_with(data.input(), small), HasSubstr("w terms"));
  for (auto& sample : data.samples) sample.weight = 0;
  EXPECT_THAT(error_with(data.input(), {}), HasSubstr("600 flagged"));
}

UVFLOW_ON_EACH_BACKEND(Visibilities);

}  // namespace
}  // namespace uvflow::test
