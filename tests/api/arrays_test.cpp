#include <sys/mman.h>

#include <thread>

#include "tests/api/fixture.hpp"

namespace uvflow::test {
namespace {

class Arrays : public OnEachDevice {};

TEST_P(Arrays, OfPlanesMayHaveAnyStrides) {
  const std::vector<Sample> memory = random_samples(4000, 1);
  const Sample* first = &memory[2000];
  // Packed, padded, transposed, interleaved, reversed and repeated, as [frame][correlation][v][u].
  for (const Axes& strides : std::vector<Axes>{{180, 90, 10, 1},
                                               {300, 140, 13, 1},
                                               {180, 90, 1, 9},
                                               {180, 1, 20, 2},
                                               {-180, 90, -10, -1},
                                               {0, 90, 0, 1}}) {
    const Planes planes{.values = {first, {3, 2, 9, 10}, strides},
                        .correlations = {Pol::YY, Pol::XX}};
    const ImageSettings settings{.pols = {Pol::Q}};
    Canvas canvas(image_shape(planes, settings));
    ASSERT_EQ(canvas.shape, (Axes{3, 1, 9, 10}));
    imager->image(planes, settings, canvas.images());
    const auto q = [&](int u, int v) {
      const Sample* yy = first + 2 * strides[0] + v * strides[2] + u * strides[3];
      return Value(yy[strides[1]] - *yy) / 2.0;
    };
    EXPECT_LT(plane_error(std::span(canvas.pixels).last(90), 10, 9, q), 1e-5) << strides[2];
  }
}

TEST_P(Arrays, OfDoublePrecisionPlanesWithWeightsGiveAPsf) {
  const std::vector<Sample> singles = random_samples(48, 2);
  const std::vector<Value> values(singles.begin(), singles.end());
  std::vector<double> padded_weights(6 * 11, 7);
  for (int v = 0; v < 6; ++v) std::fill_n(&padded_weights[v * 11], 8, 0.5);
  Canvas dirty({6, 8}), psf({6, 8});
  const Result result = imager->image(Planes{.values = {values.data(), {6, 8}},
                                             .weights = {padded_weights.data(), {6, 8}, {11, 1}}},
                                      {}, {dirty.images().dirty, psf.images().dirty});
  EXPECT_EQ(result.weight_sums, std::vector{24.0});
  EXPECT_LT(plane_error(dirty.pixels, 8, 6, [&](int u, int v) { return values[v * 8 + u] / 24.0; }),
            1e-5);
  EXPECT_NEAR(psf.pixels[3 * 8 + 4], 1, 1e-6);
}

TEST_P(Arrays, OfVisibilitiesMatchTheDirectSumInAnyLayout) {
  Observation data(3);
  for (int i = 0; i < data.rows * data.channels; ++i) data.weights[i] = 1 + i / data.channels % 5;
  std::vector<Value> by_channel(data.values.size());
  for (std::size_t i = 0; i < by_channel.size(); ++i) {
    by_channel[i % 3 * data.rows + i / 3] = data.values[i];
  }
  const std::vector<double> backwards(data.uvw_m.rbegin(), data.uvw_m.rend());
  Visibilities strided = data.arrays();
  strided.uvw_m = {&backwards.back(), {data.rows, 3}, {-3, -1}};
  strided.values = {by_channel.data(), {data.rows, 3}, {1, data.rows}};
  strided.weights = {data.weights.data(), {data.rows}, {3}};

  for (const Visibilities& arrays : {data.arrays(), strided}) {
    Canvas canvas(image_shape(arrays, data.settings));
    const Result result = imager->image(arrays, data.settings, canvas.images());
    EXPECT_LT(data.error(canvas.pixels), 1e-4);
    EXPECT_EQ(result.samples.at(0).counts[0], 450);
    EXPECT_GT(result.gridding.value().support, 1);
  }
}

TEST_P(Arrays, GiveACubeWithSettingsChosenFromThem) {
  const Observation data(4);
  const ImageSettings settings =
      imager->choose_settings(data.arrays(), {.corrects_w = false, .channels_out = one_plane_each});
  EXPECT_EQ(settings.pols, std::vector{Pol::I});
  Canvas cube(image_shape(data.arrays(), settings));
  EXPECT_EQ(cube.shape, (Axes{3, settings.height, settings.width}));
  EXPECT_EQ(imager->image(data.arrays(), settings, cube.images()).weight_sums.size(), 3);
}

TEST_P(Arrays, WithABoundOnWNeverWaitForTheDevice) {
  std::vector<Observation> observations{Observation(5), Observation(6), Observation(7)};
  std::vector<Canvas> canvases(3, Canvas({30, 40}));
  std::vector<JobHandle> jobs;
  const auto device_waits = [&] {
    for (const StageTiming& timing : imager->timings().stages) {
      if (timing.stage == Stage::wait_device) return timing.figures.count;
    }
    return std::uint64_t{0};
  };
  for (int i = 0; i < 3; ++i) {
    Observation& data = observations[i];
    data.frequencies_hz[0] *= 1 - 0.1 * i;
    data.settings.max_w_wavelengths = data.max_w_wavelengths;
    jobs.push_back(imager->enqueue(data.arrays(), data.settings, canvases[i].images()));
  }
  for (int i = 0; i < 3; ++i) {
    const std::vector<float>& weights = observations[i].weights;
    EXPECT_EQ(jobs[i].wait().samples.at(0).counts[static_cast<int>(Fate::flagged)],
              std::count(weights.begin(), weights.end(), 0));
    EXPECT_LT(observations[i].error(canvases[i].pixels), 1e-4);
  }
  EXPECT_EQ(device_waits(), 0);
}

TEST_P(Arrays, ThatBreakTheirBoundFailEvenIfNobodyAsks) {
  Observation data(8);
  Canvas canvas({30, 40});
  data.settings.max_w_wavelengths = 100;
  EXPECT_REFUSED(imager->image(data.arrays(), data.settings, canvas.images()), "bound of 100");
  const auto enqueue_and_forget = [&] {
    imager->enqueue(data.arrays(), data.settings, canvas.images());
    imager->wait();
  };
  EXPECT_REFUSED(enqueue_and_forget(), "bound of 100");
  imager->wait();
  std::fill(data.weights.begin(), data.weights.end(), 0);
  EXPECT_REFUSED(imager->image(data.arrays(), data.settings, canvas.images()), "450 flagged");
}

TEST_P(Arrays, ThatAreWrongAreRefusedAndLeaveTheImagerUsable) {
  Observation data(9);
  Canvas canvas({30, 40});
  const auto image_with = [&](View Visibilities::*member, const View& view) {
    Visibilities arrays = data.arrays();
    arrays.*member = view;
    imager->image(arrays, data.settings, canvas.images());
  };
  const auto image_into = [&](const MutableView& view) {
    imager->image(data.arrays(), data.settings, {view});
  };
  const Sample* values = data.values.data();
  float* pixels = canvas.pixels.data();
  EXPECT_REFUSED(image_with(&Visibilities::values, {}), "values: the array is missing");
  EXPECT_REFUSED(image_with(&Visibilities::values, View::of<Sample>({150, 3})), "is null");
  EXPECT_REFUSED(image_with(&Visibilities::values, {values, {150, 2}}), "must be [150, 3]");
  EXPECT_REFUSED(image_with(&Visibilities::values, {values, {0, 3}}), "is empty");
  EXPECT_REFUSED(image_with(&Visibilities::values, {values, {150, 3}, {1}}), "1 strides");
  EXPECT_REFUSED(image_with(&Visibilities::values, {values, {150, 3}, {INT64_MAX, 1}}), "larger");
  EXPECT_REFUSED(image_with(&Visibilities::values, {pixels, {150, 3}}), "must be complex");
  EXPECT_REFUSED(image_with(&Visibilities::uvw_m, {pixels, {3, 150}}), "uvw_m: the shape");
  EXPECT_REFUSED(image_with(&Visibilities::weights, {pixels, {3}}), "weights: the shape");
  EXPECT_REFUSED(image_with(&Visibilities::weights, {pixels, {150}}), "dirty: it overlaps weights");
  EXPECT_REFUSED(image_into({pixels, {40, 30}}), "must be [30, 40]");
  EXPECT_REFUSED(image_into({pixels, {30, 40}, {1, 30}}), "must be a packed");
  EXPECT_REFUSED(imager->image(data.arrays(), {}, canvas.images()), "width and height");
  const Planes plane{{values, {3, 4}}};
  EXPECT_REFUSED(image_shape(plane, data.settings), "gridded already");
  EXPECT_REFUSED(image_shape(Planes{.values = plane.values, .correlations = {Pol::I}}),
                 "[1, v, u]");

  // This is how another device's memory looks to the host.
  void* unreadable = mmap(nullptr, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_REFUSED(image_into({static_cast<float*>(unreadable), {30, 40}}),
                 "dirty: it is not all in");
  munmap(unreadable, 8192);

  image_into({pixels, {1, 1, 30, 40}});
  EXPECT_LT(data.error(canvas.pixels), 1e-4);
}

TEST_P(Arrays, AreImagedFromSeveralThreadsOnOneImagerOrOneEach) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      Imager own(pipeline());
      const Observation data(seed);
      Canvas canvas({30, 40});
      for (Imager* used : {&own, &*imager, &own, &*imager}) {
        used->image(data.arrays(), data.settings, canvas.images());
        EXPECT_LT(data.error(canvas.pixels), 1e-4);
      }
    });
  }
}

TEST_P(Arrays, AreStillImagedWhenTheImagerGoes) {
  const Observation data(10);
  Canvas canvas({30, 40});
  JobHandle job = imager->enqueue(data.arrays(), data.settings, canvas.images());
  { const Imager taken = std::move(*imager); }
  EXPECT_TRUE(job.is_done());
  EXPECT_LT(data.error(canvas.pixels), 1e-4);
  EXPECT_REFUSED(imager->wait(), "moved from");
}

UVFLOW_ON_EACH_DEVICE(Arrays);

}  // namespace
}  // namespace uvflow::test
