#include "tests/api/fixture.hpp"

namespace uvflow::test {
namespace {

class CleanOfArrays : public OnEachDevice {
 protected:
  CleanOfArrays() { settings.clean = {.threshold_jy = 1e-3, .auto_threshold_sigma = 0}; }

  TwoPoints sky;
  ImageSettings settings = sky.data.settings;
  Canvas dirty{{30, 40}}, restored = dirty, model = dirty, residual = dirty;
};

TEST_P(CleanOfArrays, FindsThePointsInVisibilities) {
  const Result result =
      imager->image(sky.data.arrays(), settings,
                    {dirty.view(), {}, restored.view(), model.view(), residual.view()});
  EXPECT_LT(sky.data.error(dirty.pixels), 1e-4);
  EXPECT_NEAR(model.pixels[sky.bright], 2, 0.01);
  EXPECT_NEAR(restored.pixels[sky.faint], 0.5, 0.01);
  EXPECT_NEAR(residual.pixels[sky.bright], 0, 2e-3);
  EXPECT_EQ(result.cleaning.at(0).stop, CleanStop::threshold);
  EXPECT_NEAR(result.cleaning.at(0).model_flux, 2.5, 0.02);
  EXPECT_GT(result.beams.at(0).value().minor_deg, 0);
}

TEST_P(CleanOfArrays, KeepsToItsMaskAndBeam) {
  CleanMask mask{.width = 40, .height = 30, .allowed = std::vector<std::uint8_t>(1200)};
  mask.allowed[sky.bright] = 1;
  settings.clean->mask = std::make_shared<CleanMask>(mask);
  settings.clean->beam = {0.2, 0.1, 30};
  const Result result = imager->image(sky.data.arrays(), settings,
                                      {.restored = restored.view(), .model = model.view()});
  EXPECT_EQ(std::count(model.pixels.begin(), model.pixels.end(), 0), 1199);
  EXPECT_EQ(result.beams.at(0), settings.clean->beam);
}

TEST_P(CleanOfArrays, GivesOutcomesInTheOrderOfThePlanes) {
  // Each plane is a point at the centre, of 1, 2, 3 or 4 Jy.
  std::vector<Sample> values;
  for (int flux = 1; flux <= 4; ++flux) values.insert(values.end(), 64, flux);
  const std::vector<float> weights(256, 1);
  const Planes planes{.values = {values.data(), {2, 2, 8, 8}},
                      .weights = {weights.data(), {2, 2, 8, 8}},
                      .correlations = {Pol::I, Pol::Q},
                      .u_step_wavelengths = 100,
                      .v_step_wavelengths = 100};
  settings.clean->beam = {0.1, 0.1, 0};
  Canvas cube({2, 2, 8, 8});
  const Result result = imager->image(planes, {.clean = settings.clean}, {.restored = cube.view()});
  for (int plane = 0; plane < 4; ++plane) {
    EXPECT_NEAR(cube.pixels[plane * 64 + 36], plane + 1, 1e-3);
    EXPECT_NEAR(result.cleaning.at(plane).model_flux, plane + 1, 2e-3);
    EXPECT_TRUE(result.beams.at(plane));
  }
}

TEST_P(CleanOfArrays, IsRefusedWhereItCannotServe) {
  const Visibilities arrays = sky.data.arrays();
  EXPECT_REFUSED(imager->image(arrays, settings, dirty.images()), "restored: the array is missing");
  EXPECT_REFUSED(
      imager->image(arrays, sky.data.settings, {.dirty = dirty.view(), .model = model.view()}),
      "model: only CLEAN");
  EXPECT_REFUSED(imager->image(arrays, settings, {.restored = model.view(), .model = model.view()}),
                 "model: it overlaps restored");
  EXPECT_REFUSED(imager->image(Planes{{sky.data.values.data(), {1, 1}}}, {.clean = settings.clean},
                               {.restored = {model.pixels.data(), {1, 1}}}),
                 "CLEAN needs weights");
  EXPECT_REFUSED(imager->open_feed(arrays, settings, [](const FeedOutput&) {}), "does not CLEAN");
}

UVFLOW_ON_EACH_DEVICE(CleanOfArrays);

}  // namespace
}  // namespace uvflow::test
