#include "tests/api/fixture.hpp"

namespace uvflow::test {
namespace {

class PredictionOfArrays : public OnEachDevice {
 protected:
  TwoPoints sky;
  std::vector<Sample> values = std::vector<Sample>(900, 99);
};

TEST_P(PredictionOfArrays, MatchesTheDirectSum) {
  ASSERT_EQ(visibility_shape(sky.sampling()), (Axes{150, 3}));
  const Result result =
      imager->predict(sky.model(), sky.sampling(), {.epsilon = 1e-5}, {values.data(), {150, 3}});
  EXPECT_LT(sky.error(values.data()), 2e-4);
  EXPECT_EQ(values[450], Sample(99));
  EXPECT_LE(result.gridding.value().expected_error, 1e-5);
}

TEST_P(PredictionOfArrays, MixesPolarisationsAndTakesTheNearestFrame) {
  // Q is half of I, and the first frame is empty and far from every channel.
  std::vector<float> cube(2400);
  for (const float gain : {1.0F, 0.5F}) {
    for (const float jy : sky.pixels_jy) cube.push_back(gain * jy);
  }
  Sampling sampling = sky.sampling();
  sampling.correlations = {Pol::YY, Pol::XX};
  imager->predict({{cube.data(), {2, 2, 30, 40}}, 1e-3, {Pol::I, Pol::Q}, {1e6, 3e8}}, sampling, {},
                  {values.data(), visibility_shape(sampling)});
  EXPECT_LT(sky.error(&values[0], 2, 0.5), 2e-3);
  EXPECT_LT(sky.error(&values[1], 2, 1.5), 2e-3);
}

TEST_P(PredictionOfArrays, RefusesWrongArrays) {
  const MutableView out{values.data(), {150, 3}};
  const auto predict = [&](const ModelImage& model, const MutableView& into) {
    imager->predict(model, sky.sampling(), {}, into);
  };
  const float* pixels = sky.pixels_jy.data();
  EXPECT_REFUSED(predict({{}, 1e-3}, out), "pixels_jy: the array is missing");
  EXPECT_REFUSED(predict({{pixels, {30, 40}}}, out), "pixel size");
  EXPECT_REFUSED(predict({{pixels, {2, 15, 40}}, 1e-3}, out), "must be [15, 40]");
  EXPECT_REFUSED(predict({{pixels, {30, 40}, {1, 30}}, 1e-3}, out), "packed");
  EXPECT_REFUSED(predict({{pixels, {30, 40}}, 1e-3, {Pol::XY}}, out), "would be complex");
  EXPECT_REFUSED(predict(sky.model(), {values.data(), {150, 2}}), "must be [150, 3]");
  EXPECT_REFUSED(predict(sky.model(), {values.data(), Element::float32, {150, 3}}), "complex64");
  EXPECT_REFUSED(visibility_shape({{pixels, {3, 150}}, {1e9}}), "uvw_m: the shape");
  predict(sky.model(), out);
  EXPECT_LT(sky.error(values.data()), 2e-3);
}

UVFLOW_ON_EACH_DEVICE(PredictionOfArrays);

}  // namespace
}  // namespace uvflow::test
