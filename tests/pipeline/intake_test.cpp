// Input that is read in many pieces, through the ring of staging buffers on either back end.

#include <gmock/gmock.h>

#include <random>

#include "kernels/error.hpp"
#include "tests/support/random_planes.hpp"
#include "tests/support/watched_backend.hpp"

namespace uvflow::test {
namespace {

constexpr std::size_t mib = 1 << 20;

// Of 40 MiB, which is more than the ring holds.
const RandomPlanes& large_planes() {
  static const RandomPlanes planes =
      RandomPlanes{.u = {2560, 1280, 1}, .v = {2048, 1024, 1}, .correlations = {1}}.fill(1);
  return planes;
}

class Reading : public OnEachBackend {
 protected:
  Reading() { hooks.has_own_memory = true; }

  // Calls `before` with the offset of each read.
  static PlaneInput input_with(const std::function<void(std::uint64_t)>& before) {
    PlaneInput input = large_planes().input();
    Records& part = input.correlations[0].parts[0];
    part.read = [before, real = part.read](std::uint64_t offset, std::span<std::byte> to) {
      before(offset);
      real(offset, to);
    };
    return input;
  }

  Hooks hooks;
};

TEST_P(Reading, AStalledReaderHoldsUpNoOtherPiece) {
  Pipeline imager({.threads = 4}, watch(open_backend(), hooks));
  Signal last_read;
  const Images stalled = image(imager, input_with([&](std::uint64_t offset) {
                                 EXPECT_TRUE(offset > 0 || last_read.wait());
                                 if (offset >= 39 * mib) last_read.raise();
                               }));
  ASSERT_EQ(stalled.result.error, "");
  EXPECT_EQ(imager.bytes_read(), 40 * mib);

  Pipeline serial = make_imager({.streams = 1, .buffers = 1});
  EXPECT_TRUE(stalled.pixels == image(serial, large_planes().input()).pixels);
}

TEST_P(Reading, AFailureInAnyPieceEndsOnlyItsJob) {
  Pipeline imager({.threads = 6}, watch(open_backend(), hooks));
  const Images right = image(imager, large_planes().input());
  for (const std::size_t bad : {0UL, 5 * mib, 35 * mib, 39 * mib}) {
    const auto fail = [bad](std::uint64_t offset) {
      if (offset == bad) throw Error("cannot read");
    };
    EXPECT_EQ(image(imager, input_with(fail)).result.error, "cannot read");
  }
  for (const int bad : {0, 4}) {
    hooks.before = [left = bad](auto&...) mutable {
      if (left-- == 0) throw Error("cannot upload");
    };
    EXPECT_EQ(image(imager, large_planes().input()).result.error, "cannot upload");
  }
  EXPECT_TRUE(right.finished && image(imager, large_planes().input()).pixels == right.pixels);
}

TEST_P(Reading, ASmallInputIsReadAheadOnceAndALargeOneIsLeft) {
  Pipeline imager = make_imager();
  PlaneInput large = large_planes().input();
  EXPECT_EQ(imager.read_ahead(large, {}), nullptr);

  const RandomPlanes small = RandomPlanes{.frame_count = 3, .has_weights = true}.fill(2);
  PlaneInput input = small.input();
  const std::shared_ptr<void> held = imager.read_ahead(input, {});
  for (CorrelationPlanes& one : input.correlations) one.parts[0].read = nullptr;
  EXPECT_LT(small.worst_error(image(imager, input)), 2e-6);
  EXPECT_EQ(imager.bytes_read(), 3 * 4 * 16 * 12 * 12);
}

TEST_P(Reading, OnlyThePlanesThatAreNeededAreReadAhead) {
  Pipeline imager = make_imager();
  PlaneInput input = RandomPlanes{.correlations = {-5, -6, -7, -8}}.fill(2).input();
  EXPECT_NE(imager.read_ahead(input, {.pols = {Pol::V}}), nullptr);
  EXPECT_EQ(imager.bytes_read(), 2 * 16 * 12 * 8);
  EXPECT_EQ(imager.timings().stages.back().polarisations.size(), 2);
}

TEST_P(Reading, APacedDownloadFillsItsRunsAndNothingElse) {
  const auto backend = open_backend();
  const auto queue = backend->make_queue();
  constexpr std::size_t count = 3, stride = 80'000;
  const Allocation device = backend->allocate(MemorySpace::device, count * stride);
  const Allocation pinned = backend->allocate(MemorySpace::pinned, count * stride);
  std::vector<std::byte> bytes(count * stride);
  std::ranges::generate(bytes,
                        [random = std::mt19937(1)]() mutable { return std::byte(random() | 1); });
  queue->enqueue(copy_of<std::byte>(bytes, device.get()));
  for (const std::size_t length : {16, 70'000, 70'004}) {
    std::fill_n(pinned.get(), bytes.size(), std::byte{0});
    Copy copy = copy_of<std::byte>({device.get(), length}, pinned.get(), count, length, stride);
    copy.spread_over_ns = 1e6;
    queue->enqueue(copy);
    queue->drain();
    std::vector<std::byte> wanted(bytes.size());
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(&bytes[i * length], length, &wanted[i * stride]);
    EXPECT_TRUE(std::equal(wanted.begin(), wanted.end(), pinned.get())) << length;
  }
}

TEST_P(Reading, OnlyAFewInputsAreHeldAheadAndNoneAgainstATightCap) {
  const RandomPlanes small = RandomPlanes{}.fill(2);
  const auto read_ahead = [&](Pipeline& imager) {
    PlaneInput input = small.input();
    return imager.read_ahead(input, {});
  };
  Pipeline imager = make_imager();
  std::vector<std::shared_ptr<void>> held(20);
  for (auto& one : held) one = read_ahead(imager);
  EXPECT_NE(held.front(), nullptr);
  EXPECT_EQ(held.back(), nullptr);
  held.front().reset();
  EXPECT_NE(read_ahead(imager), nullptr);

  Pipeline capped = make_imager({.memory_bytes = 64 * mib});
  EXPECT_EQ(read_ahead(capped) == nullptr, GetParam() == "cpu");
}

UVFLOW_ON_EACH_BACKEND(Reading);

}  // namespace
}  // namespace uvflow::test
