#include "tests/api/fixture.hpp"
#include "tests/support/scratch_folder.hpp"
#include "uvflow/uvflow.h"

namespace uvflow::test {
namespace {

#define EXPECT_FAILS(call, words) \
  EXPECT_EQ(call, UVFLOW_ERROR);  \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, uvflow_last_error())

class FromC : public testing::Test {
 protected:
  void SetUp() override {
    const uvflow_status status = uvflow_create(nullptr, &imager);
    if (status == UVFLOW_DEVICE_ERROR) GTEST_SKIP() << uvflow_last_error();
    ASSERT_EQ(status, UVFLOW_OK);
  }
  void TearDown() override { uvflow_destroy(imager); }

  uvflow_status image(uvflow_result* result = nullptr) {
    return uvflow_image_visibilities(imager, &arrays, &settings, &images, nullptr, result);
  }

  uvflow_imager* imager = nullptr;
  Observation data{1};
  Canvas canvas{{30, 40}};
  uvflow_visibilities arrays{sizeof arrays,
                             {data.uvw_m.data(), UVFLOW_FLOAT64, 2, {150, 3}},
                             {data.values.data(), UVFLOW_COMPLEX64, 2, {150, 3}},
                             {data.weights.data(), UVFLOW_FLOAT32, 2, {150, 3}, {3, 1}},
                             data.frequencies_hz.data(),
                             data.frequencies_hz.size()};
  uvflow_settings settings{.size = sizeof settings, .width = 40, .height = 30, .pixel_rad = 1e-3};
  uvflow_images images{sizeof images, {canvas.pixels.data(), UVFLOW_FLOAT32, 2, {30, 40}}};
};

TEST_F(FromC, AJobGivesItsImagePlanAndTimings) {
  uvflow_job* job = nullptr;
  ASSERT_EQ(uvflow_enqueue_visibilities(imager, &arrays, &settings, &images, nullptr, &job),
            UVFLOW_OK);
  double weight_sum = 0;
  uvflow_result result{.size = sizeof result, .weight_sums = &weight_sum, .weight_sum_capacity = 1};
  EXPECT_EQ(uvflow_job_result(job, 1, &result), UVFLOW_OK);
  uvflow_job_destroy(job);
  EXPECT_LT(data.error(canvas.pixels), 1e-4);
  EXPECT_EQ(weight_sum, std::accumulate(data.weights.begin(), data.weights.end(), 0.0));
  EXPECT_EQ(result.samples[0][0] + result.samples[0][3], 450);
  EXPECT_EQ(result.pols[0], UVFLOW_I);
  EXPECT_GT(result.support, 1);

  uvflow_timings timings{sizeof timings};
  ASSERT_EQ(uvflow_get_timings(imager, &timings), UVFLOW_OK);
  EXPECT_TRUE(
      std::any_of(timings.stages, timings.stages + timings.stage_count,
                  [](const uvflow_stage& stage) { return stage.name == std::string("grid"); }));
}

TEST_F(FromC, AModelIsPredictedAndCleanedBack) {
  TwoPoints sky;
  const uvflow_model model{sizeof model, {sky.pixels_jy.data(), UVFLOW_FLOAT32, 2, {30, 40}}, 1e-3};
  const uvflow_sampling sampling{sizeof sampling, arrays.uvw_m, arrays.frequencies_hz, 3};
  ASSERT_EQ(uvflow_predict(imager, &model, &sampling, nullptr, &arrays.values, nullptr, nullptr),
            UVFLOW_OK);
  EXPECT_LT(sky.error(data.values.data()), 2e-3);
  EXPECT_FAILS(
      uvflow_enqueue_prediction(imager, &model, &sampling, nullptr, nullptr, nullptr, nullptr),
      "values is null");

  std::vector<std::uint8_t> mask(1200);
  mask[sky.bright] = mask[sky.faint] = 1;
  const uvflow_clean_settings clean{.size = sizeof clean,
                                    .threshold_jy = 1e-3,
                                    .auto_threshold_sigma = -1,
                                    .beam = {0.2, 0.1, 30},
                                    .mask = mask.data(),
                                    .mask_height = 30,
                                    .mask_width = 40};
  settings.clean = &clean;
  std::swap(images.dirty, images.restored);
  uvflow_clean_outcome outcome{};
  uvflow_result result{.size = sizeof result, .cleaning = &outcome, .cleaning_capacity = 1};
  ASSERT_EQ(image(&result), UVFLOW_OK) << uvflow_last_error();
  EXPECT_NEAR(canvas.pixels[sky.bright], 2, 0.01);
  EXPECT_EQ(outcome.stop, UVFLOW_STOP_THRESHOLD);
  EXPECT_NEAR(outcome.model_flux, 2.5, 0.01);
  EXPECT_EQ(outcome.beam.angle_deg, 30);
}

TEST_F(FromC, TheDeviceCanGoUntimed) {
  uvflow_destroy(imager);
  const uvflow_pipeline_settings pipeline{.size = sizeof pipeline, .untimed = 1};
  ASSERT_EQ(uvflow_create(&pipeline, &imager), UVFLOW_OK);
  ASSERT_EQ(image(), UVFLOW_OK);
  EXPECT_LT(data.error(canvas.pixels), 1e-4);
  uvflow_timings timings{sizeof timings};
  ASSERT_EQ(uvflow_get_timings(imager, &timings), UVFLOW_OK);
  ASSERT_GT(timings.stage_count, 0);
  for (std::size_t i = 0; i < timings.stage_count; ++i)
    EXPECT_STRNE(timings.stages[i].name, "grid");
}

TEST_F(FromC, SettingsAreChosenFromTheData) {
  uvflow_settings chosen{sizeof chosen};
  ASSERT_EQ(uvflow_choose_settings(imager, &arrays, &chosen, nullptr), UVFLOW_OK);
  EXPECT_GE(chosen.width, 256);
  EXPECT_LT(chosen.pixel_rad, 0.5 / 400);
}

TEST_F(FromC, BadArgumentsAreErrors) {
  EXPECT_FAILS(uvflow_create(nullptr, nullptr), "imager is null");
  EXPECT_FAILS(uvflow_wait(nullptr), "imager is null");
  EXPECT_FAILS(uvflow_image_planes(imager, nullptr, nullptr, &images, nullptr, nullptr), "null");
  EXPECT_FAILS(uvflow_feed_commit(nullptr, 0), "feed is null");
  uvflow_result unsized{};
  EXPECT_FAILS(image(&unsized), "set its `size`");
  settings.pols[0] = 77;
  EXPECT_FAILS(image(), "77 is not the code");
  settings.pols[0] = 0;
  arrays.values.rank = 9;
  EXPECT_FAILS(image(), "a rank cannot be 9");
  arrays.values.rank = 2;
  EXPECT_EQ(image(), UVFLOW_OK);

  const uvflow_pipeline_settings absent{sizeof absent, UVFLOW_CUDA, 999};
  uvflow_imager* other = imager;
  EXPECT_EQ(uvflow_create(&absent, &other), UVFLOW_DEVICE_ERROR);
  EXPECT_EQ(other, nullptr);
}

TEST_F(FromC, TransposedValuesAreRefused) {
  arrays.values.shape[0] = 3;
  arrays.values.shape[1] = 100'000'000;
  EXPECT_FAILS(image(), "must be [3, 3]");
}

TEST_F(FromC, ALaterVersionsStructServesUnlessItAsksForMore) {
  struct {
    uvflow_settings known;
    double novelty;
  } later{settings, 0};
  later.known.size = sizeof later;
  EXPECT_EQ(uvflow_image_visibilities(imager, &arrays, &later.known, &images, nullptr, nullptr),
            UVFLOW_OK);
  later.novelty = 1;
  EXPECT_FAILS(uvflow_image_visibilities(imager, &arrays, &later.known, &images, nullptr, nullptr),
               "lacks");
}

TEST_F(FromC, AFeedCallsBack) {
  const uvflow_planes model{sizeof model, {nullptr, UVFLOW_COMPLEX64, 2, {2, 2}}};
  const uvflow_consumer keep_centre = [](void* centre, std::uint64_t, const char*,
                                         const uvflow_images* made, const uvflow_result*) {
    *static_cast<float*>(centre) = static_cast<const float*>(made->dirty.data)[3];
  };
  float centre = 0;
  uvflow_feed* feed = nullptr;
  ASSERT_EQ(uvflow_feed_planes(imager, &model, nullptr, keep_centre, &centre, 1, &feed), UVFLOW_OK);
  uvflow_slot slot{sizeof slot};
  ASSERT_EQ(uvflow_feed_acquire(feed, 0, &slot), UVFLOW_OK);
  std::fill_n(static_cast<Sample*>(slot.values.data), 4, 1.5F);
  EXPECT_EQ(uvflow_feed_commit(feed, 0), UVFLOW_OK);
  EXPECT_EQ(uvflow_feed_flush(feed), UVFLOW_OK);
  uvflow_feed_destroy(feed);
  EXPECT_FLOAT_EQ(centre, 6);
}

TEST_F(FromC, FilesAreImagedSilentlyAndAsTheCommandDoes) {
  const ScratchFolder folder;
  const std::string input = folder / "sky.fits";
  const std::string run = "cd '" + folder.path().string() + "' && '" UVFLOW_COMMAND "' ";
  ASSERT_EQ(std::system((run + "simulate sky.fits --planes --size 32 >/dev/null").c_str()), 0);
  ASSERT_EQ(std::system((run + "image -q sky.fits -o command").c_str()), 0);

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_EQ(uvflow_image_file(input.c_str(), (folder / "c").c_str(), nullptr, nullptr), UVFLOW_OK);
  EXPECT_FAILS(uvflow_image_file(input.c_str(), (folder / "c").c_str(), nullptr, nullptr),
               "exists");
  const std::array inputs{"absent.fits", input.c_str()};
  const uvflow_file_options options{.size = sizeof options, .overwrite = 1};
  char* report = nullptr;
  EXPECT_FAILS(uvflow_image_files(imager, inputs.data(), 2, (folder / "c").c_str(), nullptr,
                                  &options, &report),
               "absent.fits: ");
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "sky-dirty.fits", report);
  std::free(report);

  const auto last_pixels = [&](const char* path) {
    const std::string cube = contents_of(folder / path);
    return cube.substr(cube.size() - 4 * 2880);
  };
  EXPECT_TRUE(last_pixels("c/sky-dirty.fits") == last_pixels("command/sky-dirty.fits"));
}

}  // namespace
}  // namespace uvflow::test
