#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "kernels/error.hpp"
#include "kernels/polynomial.hpp"
#include "kernels/samples.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow {
namespace {

TEST(Divisor, IsExactBelowTwoToThe31) {
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const std::uint32_t divisor = 1 + (random() >> (10 + i % 22));
    const std::uint32_t multiple = (random() >> 1) / divisor * divisor;
    for (const std::uint32_t dividend : {multiple, multiple + divisor - 1, 0x7fffffffU}) {
      if (dividend > 0x7fffffffU) continue;
      ASSERT_EQ(Divisor(divisor).quotient(dividend), dividend / divisor)
          << dividend << '/' << divisor;
    }
  }
}

TEST(Split, PlacesASampleOnALargeGridToAMillionthOfACell) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int i = 0; i < 20000; ++i) {
    const double seconds = 1e-5 * uniform(random);
    const double hertz = 1e9 * (2 + uniform(random));
    const double scale = 1 + uniform(random) / 2;
    const double cells = seconds * hertz * scale;
    const Split wavelengths = split(seconds) * split(hertz);
    ASSERT_EQ(floor_of_product(wavelengths, split(scale)), std::floor(cells));
    ASSERT_NEAR(std::remainder(fraction_of_product(wavelengths, split(scale)) - cells, 1), 0, 1e-6);
  }
}

TEST(Phasor, IsAccurateOverManyTurns) {
  for (int i = -3000; i <= 3000; ++i) {
    const float turns = static_cast<float>(i) / 997;
    EXPECT_NEAR(phasor(turns).re, std::cos(2 * pi * turns), 6e-7);
    EXPECT_NEAR(phasor(turns).im, std::sin(2 * pi * turns), 6e-7);
  }
}

TEST(Decode, ScalesBlanksAndSwapsEachType) {
  const auto decoded = [](std::vector<unsigned char> bytes, Encoding encoding) {
    encoding.order = ByteOrder::big_endian;
    return decode(reinterpret_cast<const std::byte*>(bytes.data()), encoding);
  };
  EXPECT_EQ(decoded({200}, {NumberType::uint8}), 200);
  EXPECT_EQ(decoded({0xff, 0xfe}, {.type = NumberType::int16, .scale = 0.5, .zero = 10}), 9);
  EXPECT_EQ(decoded({0xff, 0xff, 0xff, 0xfd}, {NumberType::int32}), -3);
  EXPECT_EQ(decoded({0, 0, 0, 1, 0, 0, 0, 0}, {NumberType::int64}), 0x1p32);
  EXPECT_EQ(decoded({0xc0, 0x20, 0, 0}, {NumberType::float32}), -2.5);
  EXPECT_EQ(decoded({0x3f, 0xf8, 0, 0, 0, 0, 0, 0}, {NumberType::float64}), 1.5);
  EXPECT_TRUE(std::isnan(
      decoded({0x80, 0}, {.type = NumberType::int16, .has_blank = true, .blank = -32768})));
}

TEST(ThreadPool, CoversEachIndexOnceAndPassesErrorsOn) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> visits(1001);
  pool.for_ranges(visits.size(), 7, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) ++visits[i];
  });
  for (const auto& count : visits) ASSERT_EQ(count, 1);
  const auto fail = [](std::size_t first, std::size_t /*end*/) {
    if (first == 50) throw Error("injected");
  };
  EXPECT_THROW(pool.for_ranges(100, 1, fail), Error);
}

TEST(ThreadPool, CountsCallersThatRunTheirOwnTasksAgainstItsSize) {
  ThreadPool pool(2);
  EXPECT_THROW(pool.run_here([] { throw Error("injected"); }), Error);
  std::atomic<int> working = 0, crowded = 0, visits = 0;
  const auto visit = [&](std::size_t /*first*/, std::size_t /*end*/) {
    if (++working > pool.size()) ++crowded;
    std::this_thread::yield();
    --working, ++visits;
  };
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 5; ++caller) {
    callers.emplace_back([&] {
      for (int i = 0; i < 100; ++i) pool.run_here([&] { pool.for_ranges(4, 1, visit); });
    });
  }
  callers.clear();
  EXPECT_EQ(visits, 2000);
  EXPECT_EQ(crowded, 0);
}

}  // namespace
}  // namespace uvflow
