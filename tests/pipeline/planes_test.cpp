#include <gmock/gmock.h>

#include <random>

#include "tests/support/random_planes.hpp"

namespace uvflow::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr double tolerance = 2e-6;
const std::vector<int> linear{-5, -6, -7, -8};
const std::vector<int> circular{-1, -2, -3, -4};

class Planes : public OnEachBackend {};

TEST_P(Planes, MatchTheDirectSumForAnySizeOriginAndDirection) {
  Pipeline imager = make_imager();
  std::mt19937 random(1);
  const std::vector<std::pair<int, int>> sizes{{1, 1},    {1, 6},   {7, 1},   {2, 2},  {3, 5},
                                               {16, 16},  {17, 13}, {64, 10}, {9, 70}, {33, 3},
                                               {131, 32}, {257, 3}, {600, 4}};
  for (const auto& [width, height] : sizes) {
    for (int round = 0; round < 4; ++round) {
      const auto origin = [&] { return static_cast<std::int64_t>(random() % 400) - 200; };
      RandomPlanes planes{.u = {width, origin(), round % 2 == 0 ? 30.0 : -30.0},
                          .v = {height, origin(), round / 2 == 0 ? 50.0 : -50.0},
                          .frame_count = 3,
                          .correlations = round == 0   ? linear
                                          : round == 1 ? circular
                                                       : std::vector{1},
                          .has_weights = random() % 2 == 0};
      planes.fill(random());
      const Images images = image(imager, planes.input(), {.psf = planes.has_weights});
      EXPECT_LT(planes.worst_error(images, 60), tolerance)
          << width << " x " << height << ", round " << round << ' ' << images.result.error;
    }
  }
}

// A source to the east has l > 0, so its visibility is exp(+2πi u l), and east is to the left.
TEST_P(Planes, PutANorthEasternSourceUpAndToTheLeft) {
  RandomPlanes planes{.u = {16, 8, 10}, .v = {16, 8, 10}, .correlations = {1}};
  planes.fill(0);
  const double pixel_rad = 1.0 / 160;
  for (int cell = 0; cell < 256; ++cell) {
    const int row = cell / 16;
    const double turns = (cell % 16 - 8) * 10 * (3 * pixel_rad) + (row - 8) * 10 * (5 * pixel_rad);
    planes.numbers[0][2 * cell] = static_cast<float>(std::cos(2 * pi * turns));
    planes.numbers[0][2 * cell + 1] = static_cast<float>(std::sin(2 * pi * turns));
  }
  Pipeline imager = make_imager();
  EXPECT_NEAR(image(imager, planes.input()).plane(0, 0)[(8 + 5) * 16 + 8 - 3], 256, 1e-3);
}

TEST_P(Planes, GiveStokesParametersOrHandsAsAsked) {
  Pipeline imager = make_imager();
  RandomPlanes planes{.correlations = linear};
  const PlaneInput input = planes.fill(2).input();
  EXPECT_THAT(image(imager, input).result.shape.pols, ElementsAre(Pol::I, Pol::Q, Pol::U, Pol::V));
  const Images hands = image(imager, input, {.pols = {Pol::XX, Pol::YY}});
  EXPECT_THAT(hands.result.shape.pols, ElementsAre(Pol::XX, Pol::YY));
  EXPECT_LT(planes.worst_error(hands), tolerance);
  EXPECT_THAT(image(imager, input, {.pols = {Pol::XY}}).result.error,
              HasSubstr("can give I, Q, U, V, XX, YY"));
  EXPECT_THAT(image(imager, input, {.psf = true}).result.error, HasSubstr("needs weights"));
}

TEST_P(Planes, DropTheHalvesWhereStokesIsTheSumButKeepThePsfAtOne) {
  Pipeline imager = make_imager();
  PlaneInput input = RandomPlanes{.correlations = linear, .has_weights = true}.fill(3).input();
  const Images mean = image(imager, input, {.psf = true});
  input.convention = StokesConvention::sum;
  const Images sum = image(imager, input, {.psf = true});
  EXPECT_FLOAT_EQ(sum.plane(0, 2)[5], 2 * mean.plane(0, 2)[5]);
  EXPECT_NEAR(sum.plane(0, 2, Product::psf)[6 * 16 + 8], 1, 1e-6);
}

TEST_P(Planes, CountEachCellThatIsNotFiniteOnceAndLeaveItOut) {
  Pipeline imager = make_imager();
  for (const auto& [width, has_weights] :
       {std::pair{16, false}, {16, true}, {70, false}, {70, true}}) {
    RandomPlanes planes{.frame_count = 2, .correlations = linear, .has_weights = has_weights};
    planes.u.size = width;
    planes.fill(4);
    const std::size_t components = has_weights ? 3 : 2;
    // In a narrow plane: on the Nyquist column, on the DC column, on each side of it, and in the
    // second frame.
    const std::vector<std::size_t> cells{16, 8, 35, 45, 200};
    for (const std::size_t cell : cells) {
      planes.numbers[cell % 4][cell * components + cell % components] =
          cell % 2 == 0 ? NAN : INFINITY;
    }
    const Images images = image(imager, planes.input(), {.psf = has_weights});
    EXPECT_EQ(images.result.non_finite_cells, cells.size());
    EXPECT_LT(planes.worst_error(images), tolerance);
  }
}

TEST_P(Planes, BlankAPlaneWithoutWeightAndNoOther) {
  RandomPlanes planes{
      .u = {15, 7, 9}, .v = {9, 4, 9}, .frame_count = 3, .correlations = {1}, .has_weights = true};
  planes.fill(5);
  std::fill_n(planes.numbers[0].begin() + 15 * 9 * 3, 15 * 9 * 3, 0);
  Pipeline imager = make_imager();
  const Images images = image(imager, planes.input());
  EXPECT_THAT(images.plane(1, 0), Each(IsNan()));
  EXPECT_EQ(images.weight_sums[1], 0);
  EXPECT_EQ(images.result.blank_planes, 1);
  for (const int frame : {0, 2}) {
    EXPECT_LT(relative_error(images.plane(frame, 0), planes.terms(frame, Pol::I, Product::dirty),
                             planes.grid()),
              tolerance);
  }
}

TEST_P(Planes, BlankPixelsPastTheHorizon) {
  RandomPlanes planes{.u = {20, 10, 0.43}, .v = {18, 9, 0.47}};
  Pipeline imager = make_imager();
  const Images images = image(imager, planes.fill(6).input());
  EXPECT_THAT(images.plane(0, 0)[0], IsNan());
  EXPECT_LT(planes.worst_error(images), tolerance);
}

TEST_P(Planes, KeepThousandsOfSmallFramesInOrder) {
  RandomPlanes planes{.u = {5, 2, 9}, .v = {4, 2, 9}, .frame_count = 9001, .correlations = {1, 2}};
  Pipeline imager = make_imager();
  EXPECT_LT(planes.fill(7).worst_error(image(imager, planes.input())), 1e-5);
}

TEST_P(Planes, ReadAFrameLargerThanOneBufferInPieces) {
  RandomPlanes planes{.u = {2000, 1000, 9}, .v = {1200, 600, 9}, .correlations = {1}};
  Pipeline imager = make_imager({.buffers = 2});
  EXPECT_LT(planes.fill(8).worst_error(image(imager, planes.input()), 8), tolerance);
}

TEST_P(Planes, MatchTheDirectSumWhenTallEnoughToBeSplit) {
  Pipeline imager = make_imager();
  for (const int height : {1028, 1031}) {
    RandomPlanes planes{
        .u = {9, 2, 9}, .v = {height, 77, -9}, .frame_count = 2, .correlations = {1}};
    EXPECT_LT(planes.fill(12).worst_error(image(imager, planes.input()), 60), tolerance);
  }
}

TEST_P(Planes, GiveTheSamePixelsHoweverTheyAreScheduled) {
  RandomPlanes planes{.u = {48, 3, 9},
                      .v = {35, 9, 9},
                      .frame_count = 5,
                      .correlations = linear,
                      .has_weights = true};
  const PlaneInput input = planes.fill(9).input();
  Pipeline automatic = make_imager();
  const Images expected = image(automatic, input, {.psf = true});
  ASSERT_TRUE(expected.finished);
  for (const auto& [streams, buffers] : {std::pair{1, 1}, {1, 3}, {3, 1}, {8, 8}}) {
    Pipeline imager = make_imager({.streams = streams, .buffers = buffers});
    EXPECT_TRUE(image(imager, input, {.psf = true}).pixels == expected.pixels)
        << streams << ' ' << buffers;
  }
}

// Takes images in the caller's own memory.
struct InPlaceSink final : ImageSink {
  explicit InPlaceSink(ImageMemory target) : place(target) {}
  [[nodiscard]] std::optional<ImageMemory> memory(Product /*product*/) const override {
    return place;
  }
  void begin(const CubeShape& /*shape*/) override {}
  void write(const ImageBatch& /*batch*/) override {}
  void finish() override {}
  ImageMemory place;
};

TEST_P(Planes, TakeAndGiveTheCallersMemoryInEverySpace) {
  RandomPlanes planes{.frame_count = 3, .correlations = {1, 2}};
  Pipeline imager = make_imager();
  const std::vector<float> expected = image(imager, planes.fill(10).input()).pixels[Product::dirty];
  const auto backend = open_backend();
  const auto queue = backend->make_queue();
  const std::size_t plane_floats = planes.numbers[0].size() / 3;
  for (const MemorySpace space :
       {MemorySpace::pageable, MemorySpace::pinned, MemorySpace::device}) {
    const Allocation cells = backend->allocate(space, 6 * plane_floats * sizeof(float));
    PlaneInput input = planes.input();
    for (std::size_t i = 0; i < 2; ++i) {
      float* first = reinterpret_cast<float*>(cells.get()) + i * plane_floats;
      queue->enqueue(copy_of<float>({planes.numbers[i].data(), plane_floats}, first, 3,
                                    plane_floats, 2 * plane_floats));
      input.correlations[i].parts[0] = {.record_bytes = plane_floats * sizeof(float),
                                        .memory = reinterpret_cast<std::byte*>(first),
                                        .memory_stride_bytes = 2 * plane_floats * sizeof(float),
                                        .space = space};
    }
    queue->drain();
    const MemorySpace image_space = space == MemorySpace::device ? space : MemorySpace::pinned;
    const Allocation pixels = backend->allocate(image_space, expected.size() * sizeof(float));
    const ImageMemory memory{reinterpret_cast<float*>(pixels.get()), image_space};
    imager.submit(input, {}, {std::make_shared<InPlaceSink>(memory), [](const JobResult& result) {
                                EXPECT_EQ(result.error, "");
                              }});
    imager.wait();
    std::vector<float> found(expected.size());
    queue->enqueue(copy_of<float>({memory.pixels, found.size()}, found.data()));
    queue->drain();
    EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(1e-4), expected));
  }
}

TEST_P(Planes, FitTheMemoryCapOrSayWhatTheyNeed) {
  RandomPlanes planes{.u = {256, 0, 9}, .v = {256, 0, 9}};
  const PlaneInput input = planes.fill(11).input();
  Pipeline tight = make_imager({.memory_bytes = 3 << 20});
  EXPECT_LT(planes.worst_error(image(tight, input), 8), tolerance);
  EXPECT_LE(tight.peak_device_bytes(), 3 << 20);
  Pipeline starved = make_imager({.memory_bytes = 1 << 20});
  EXPECT_THAT(image(starved, input).result.error,
              testing::ContainsRegex("needs [23].. MiB of .* memory, and 1.0 MiB"));
}

UVFLOW_ON_EACH_BACKEND(Planes);

}  // namespace
}  // namespace uvflow::test
