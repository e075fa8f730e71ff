#include "pipeline/profiler.hpp"

#include <gmock/gmock.h>

namespace uvflow {
namespace {

using testing::StartsWith;

class Profiling : public testing::Test {
 protected:
  void record(Stage stage, int start_s, int length_s) {
    profiler.record({stage}, 0,
                    {origin + std::chrono::seconds(start_s), std::chrono::seconds(length_s)});
  }

  Clock::time_point origin = Clock::now();
  Profiler profiler{origin, 0};
};

TEST(DurationHistogram, GivesQuantilesToOnePercent) {
  DurationHistogram histogram;
  for (int i = 1000; i >= 1; --i) histogram.add(i, 2'000'000);
  const StageFigures figures = histogram.figures();
  EXPECT_EQ(figures.count, 1000);
  EXPECT_DOUBLE_EQ(figures.total_ms, 500500);
  EXPECT_NEAR(figures.median_ms, 500, 5);
  EXPECT_NEAR(figures.p95_ms, 950, 9.5);
  EXPECT_DOUBLE_EQ(figures.gigabytes_per_second(), 2 / 500.5);
}

TEST(BusyTime, CountsOverlappingPeriodsOnce) {
  BusyTime busy;
  for (const auto& [start, end] : {std::pair{5, 7}, {1, 2}, {6, 9}, {11, 12}, {4, 10}, {5, 6}}) {
    busy.add(start, end);
  }
  EXPECT_EQ(busy.total_ms(), 8);
  for (int i = 0; i < 50000; ++i) busy.add(100 + 2 * i, 101 + 2 * i);
  EXPECT_EQ(busy.total_ms(), 50008);
}

TEST_F(Profiling, OverlapIsOneForStagesInTurnAndIgnoresWaiting) {
  record(Stage::read, 0, 2);
  record(Stage::aggregate, 2, 1);
  record(Stage::fft, 2, 3);
  record(Stage::wait_output, 0, 9);
  EXPECT_DOUBLE_EQ(profiler.timings().overlap, 1);
  record(Stage::upload, 0, 5);
  EXPECT_DOUBLE_EQ(profiler.timings().overlap, 2);
}

TEST_F(Profiling, WritingIsTheBottleneckOnlyIfItHeldTheRunUp) {
  record(Stage::upload, 0, 80);
  record(Stage::write, 0, 90);
  EXPECT_THAT(profiler.timings().bottleneck, StartsWith("uploading"));
  record(Stage::wait_output, 0, 50);
  EXPECT_THAT(profiler.timings().bottleneck, StartsWith("writing"));
}

TEST_F(Profiling, ReadingAheadIsNoBottleneckWhileTheSchedulerIsNeverIdle) {
  record(Stage::read, 0, 90);
  profiler.add_driving(std::chrono::seconds(80));
  EXPECT_THAT(profiler.timings().bottleneck, StartsWith("launching"));
  record(Stage::wait_input, 0, 80);
  EXPECT_THAT(profiler.timings().bottleneck, StartsWith("reading"));
}

}  // namespace
}  // namespace uvflow
