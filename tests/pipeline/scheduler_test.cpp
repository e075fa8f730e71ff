// Ordering, overlap, timing and failure. Nothing here depends on how fast anything runs.

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <random>

#include "kernels/error.hpp"
#include "pipeline/device.hpp"
#include "tests/support/random_planes.hpp"
#include "tests/support/random_visibilities.hpp"
#include "tests/support/watched_backend.hpp"

namespace uvflow::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t plane_bytes = 16 * 12 * 8;  // of RandomPlanes' default
constexpr std::size_t image_bytes = plane_bytes / 2;

std::optional<Stage> stage_of(const Operation& operation) {
  if (const auto* copy = std::get_if<Copy>(&operation)) {
    if (copy->first_run.size() == plane_bytes) return Stage::upload;
    if (copy->first_run.size() == image_bytes) return Stage::download;
  }
  if (std::holds_alternative<Aggregate>(operation)) return Stage::aggregate;
  if (std::holds_alternative<RealTransform>(operation)) return Stage::fft;
  if (std::holds_alternative<Shift>(operation)) return Stage::shift;
  return std::nullopt;
}

// A few jobs of both kinds, with different data, so that stale or early data would show.
struct Workload {
  Workload() {
    for (int i = 0; i < 2; ++i) {
      planes[i] = RandomPlanes{.correlations = {-5, -6, -7, -8}, .has_weights = i == 0}.fill(i);
      visibilities[i] =
          RandomVisibilities{.rows_per_time = 10, .correlations = {-1, -2}, .max_w = 3000.0 * i}
              .fill(i);
    }
  }

  void run(Pipeline& imager) {
    images = {};
    for (int i = 0; i < 2; ++i) {
      imager.submit(planes[i].input(), {}, destination_of(images[2 * i]));
      imager.submit(visibilities[i].input(), settings, destination_of(images[2 * i + 1]));
    }
    imager.wait();
  }

  // Checks the jobs that succeeded, and counts the others.
  [[nodiscard]] int failures() const {
    int count = 0;
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(images[i].finished, images[i].result.error.empty());
      count += images[i].finished ? 0 : 1;
      if (!images[i].finished) continue;
      EXPECT_LT(i % 2 == 0 ? planes[i / 2].worst_error(images[i], 12)
                           : visibilities[i / 2].worst_error(images[i], settings, 0, {}, 12),
                3e-4)
          << "job " << i;
    }
    return count;
  }

  std::array<RandomPlanes, 2> planes;
  std::array<RandomVisibilities, 2> visibilities;
  ImageSettings settings{.pols = {Pol::I, Pol::V}, .width = 20, .height = 20, .pixel_rad = 1e-3};
  std::array<Images, 4> images;
};

class Scheduling : public OnEachBackend {
 protected:
  Pipeline watched_imager(const PipelineSettings& settings) {
    return {settings, watch(open_backend(), hooks)};
  }

  // Submits two jobs of four polarisations while the `held_index`th operation of a stage is held
  // up, and expects the `awaited_index`th of another to complete all the same.
  void expect_overlap(Stage held, int held_index, Stage awaited, int awaited_index) {
    // One reader keeps the uploads in order.
    Pipeline imager = watched_imager({.streams = 4, .buffers = 2, .threads = 1});
    RandomPlanes planes;
    const PlaneInput input = planes.fill(1).input();
    std::array<Images, 2> images;
    // Loading code may wait for the whole device, so it is done before anything is held up.
    image(imager, input);

    Signal entered, opened, enqueued;
    const std::unique_ptr<Event> done = hooks.backend->make_event(EventUse::long_wait);
    hooks.before = [&, seen = 0](const Operation& operation, Queue& queue) mutable {
      if (stage_of(operation) != held || seen++ != held_index) return;
      queue.enqueue(HostCall{[&] {
        entered.raise();
        EXPECT_TRUE(opened.wait()) << name_of(awaited) << " waited for " << name_of(held);
      }});
    };
    hooks.after = [&, seen = 0](const Operation& operation, Queue& queue) mutable {
      if (stage_of(operation) != awaited || seen++ != awaited_index) return;
      queue.record(*done);
      enqueued.raise();
    };
    auto submitting = std::async(std::launch::async, [&] {
      for (Images& one : images) imager.submit(input, {}, destination_of(one));
      imager.wait();
    });
    EXPECT_TRUE(entered.wait() && enqueued.wait());
    done->wait();
    opened.raise();
    submitting.get();
    for (const Images& one : images) EXPECT_LT(planes.worst_error(one), 2e-6);
  }

  Hooks hooks;
};

TEST_P(Scheduling, APolarisationDownloadsWhileAnotherComputes) {
  expect_overlap(Stage::fft, 3, Stage::download, 2);
}

TEST_P(Scheduling, PolarisationsComputeOnSeparateStreams) {
  expect_overlap(Stage::aggregate, 0, Stage::shift, 1);
}

TEST_P(Scheduling, TheNextInputUploadsWhileThisOneComputes) {
  expect_overlap(Stage::aggregate, 0, Stage::upload, 7);
}

TEST_P(Scheduling, TheNextInputComputesWhileThisOneDownloads) {
  expect_overlap(Stage::download, 0, Stage::shift, 7);
}

TEST_P(Scheduling, AnImageDownloadsWhileALaterPlaneUploads) {
  expect_overlap(Stage::upload, 3, Stage::download, 2);
}

TEST_P(Scheduling, AnOutputIsWrittenWhileAnotherIsHeldUp) {
  Pipeline imager = make_imager();
  const PlaneInput input = RandomPlanes{}.fill(1).input();
  Signal second_written;
  Images first{.before_write = [&](const ImageBatch&) { EXPECT_TRUE(second_written.wait()); }};
  Images second{.before_write = [&](const ImageBatch&) { second_written.raise(); }};
  imager.submit(input, {}, destination_of(first));
  imager.submit(input, {}, destination_of(second));
  imager.wait();
  EXPECT_TRUE(first.finished && second.finished);
}

// The hold lies within the stage's span if that is as long, and in no other if none overlap.
TEST_P(Scheduling, AHoldUpInASerialRunIsChargedToItsOwnStageAlone) {
  constexpr auto hold = 30ms;
  constexpr double clock_skew_ms = 3;
  for (const Stage held : {Stage::read, Stage::upload, Stage::aggregate, Stage::fft, Stage::shift,
                           Stage::download, Stage::write}) {
    const auto hold_if = [&](std::optional<Stage> stage) {
      if (stage == held) std::this_thread::sleep_for(hold);
    };
    Pipeline imager = watched_imager({.streams = 1, .buffers = 1, .kept_spans = 1000});
    hooks.before = [&](const Operation& operation, Queue& queue) {
      if (stage_of(operation) == held) queue.enqueue(HostCall{[&] { hold_if(held); }});
    };
    PlaneInput input = RandomPlanes{.correlations = {1, 2}}.fill(1).input();
    for (CorrelationPlanes& planes : input.correlations) {
      planes.parts[0].read = [&, real = planes.parts[0].read](std::uint64_t offset,
                                                              std::span<std::byte> to) {
        hold_if(Stage::read);
        real(offset, to);
      };
    }
    Images images{.before_write = [&](const ImageBatch&) { hold_if(Stage::write); }};
    imager.submit(input, {}, destination_of(images));

    std::vector<TimedSpan> spans = imager.timings().spans;
    std::erase_if(spans, [](const TimedSpan& span) {
      return is_waiting(span.stage) || span.stage == Stage::plan;
    });
    std::vector<Pol> held_pols;
    for (const TimedSpan& span : spans) {
      if (span.stage != held) continue;
      held_pols.push_back(span.pol);
      EXPECT_GE(span.duration_ms, 0.99 * hold.count()) << name_of(held);
      for (const TimedSpan& other : spans) {
        const double shared_ms =
            std::min(span.start_ms + span.duration_ms, other.start_ms + other.duration_ms) -
            std::max(span.start_ms, other.start_ms);
        EXPECT_TRUE(&other == &span || shared_ms < clock_skew_ms)
            << name_of(held) << " and " << name_of(other.stage);
      }
    }
    EXPECT_THAT(held_pols, testing::ElementsAre(Pol::I, Pol::Q)) << name_of(held);
  }
}

TEST_P(Scheduling, AnyLegalOrderGivesTheRightImagesFromDirtyBuffers) {
  Workload workload;
  for (int seed = 0; seed < 12; ++seed) {
    Pipeline imager = watched_imager({.streams = 1 + seed % 4, .buffers = 1 + seed % 3});
    const auto poisoner = hooks.backend->make_queue();
    const std::vector<std::byte> nan_bytes(1 << 20, std::byte{0xff});
    const auto poison = [&](Queue& queue, std::span<std::byte> bytes) {
      queue.enqueue(copy_of(std::span(nan_bytes).first(std::min(bytes.size(), nan_bytes.size())),
                            bytes.data()));
    };
    hooks.allocated = [&](MemorySpace /*space*/, std::span<std::byte> bytes) {
      poison(*poisoner, bytes);
      poisoner->drain();
    };
    std::mt19937 random(seed);
    hooks.before = [&](const Operation& operation, Queue& queue) {
      if (const auto* aggregate = std::get_if<Aggregate>(&operation)) {
        poison(queue, std::as_writable_bytes(
                          std::span(aggregate->half_planes, aggregate->half_row(1, 0))));
      }
      const std::chrono::microseconds delay(random() % 1500);
      if (random() % 5 == 0)
        queue.enqueue(HostCall{[delay] { std::this_thread::sleep_for(delay); }});
    };
    for (int round = 0; round < 2; ++round) {
      workload.run(imager);
      EXPECT_EQ(workload.failures(), 0) << "seed " << seed;
    }
  }
}

TEST_P(Scheduling, AFailureAtAnyOperationEndsOnlyItsJob) {
  Workload workload;
  Pipeline imager = watched_imager({});
  int countdown = 0;
  hooks.before = [&](const Operation&, Queue&) {
    if (countdown-- == 0) throw Error("injected");
  };
  for (int operation = 0; countdown <= 0; ++operation) {
    countdown = operation;
    workload.run(imager);
    ASSERT_EQ(workload.failures(), countdown < 0 ? 1 : 0) << "operation " << operation;
    if (countdown == 0) break;
  }
}

TEST_P(Scheduling, AFailureToAllocateEndsOnlyItsJob) {
  Workload workload;
  for (int allocation = 0; allocation < 24; ++allocation) {
    Pipeline imager = watched_imager({.streams = 2, .buffers = 1});
    hooks.allocated = [countdown = allocation](auto...) mutable {
      if (countdown-- == 0) throw Error("injected");
    };
    workload.run(imager);
    EXPECT_EQ(workload.failures(), 1) << "allocation " << allocation;
  }
}

TEST_P(Scheduling, AFailedDeviceFailsEveryLaterJobWithItsReason) {
  Workload workload;
  Pipeline imager = watched_imager({});
  hooks.before = [](const Operation& operation, Queue&) {
    if (std::holds_alternative<Spread>(operation)) throw DeviceError("the device fell over");
  };
  workload.run(imager);
  EXPECT_EQ(workload.failures(), 3);
  EXPECT_EQ(workload.images[2].result.error, "the device fell over");
}

TEST_P(Scheduling, AFailedReadOrWriteEndsOnlyItsJob) {
  Pipeline imager = make_imager({.buffers = 1});
  RandomPlanes planes;
  const PlaneInput good = planes.fill(1).input();
  PlaneInput unreadable = good;
  unreadable.correlations[2].parts[0].read = [](auto...) { throw Error("cannot read"); };
  std::array<Images, 3> images;
  images[1].before_write = [](const ImageBatch&) { throw Error("disk full"); };
  imager.submit(unreadable, {}, destination_of(images[0]));
  imager.submit(good, {}, destination_of(images[1]));
  imager.submit(good, {}, destination_of(images[2]));
  imager.wait();
  EXPECT_EQ(images[0].result.error, "cannot read");
  EXPECT_EQ(images[1].result.error, "disk full");
  EXPECT_FALSE(images[0].finished || images[1].finished);
  EXPECT_LT(planes.worst_error(images[2]), 2e-6);
}

TEST_P(Scheduling, ASlowSinkHoldsReadingBackAndMemoryStaysBounded) {
  Pipeline imager = watched_imager({.streams = 2, .buffers = 2, .kept_spans = 10});
  int allocations = 0;
  hooks.allocated = [&](auto...) { ++allocations; };
  const PlaneInput input = RandomPlanes{}.fill(1).input();
  std::atomic<int> written = 0;
  std::vector<Images> images(150, {.before_write = [&](const ImageBatch&) {
                               std::this_thread::sleep_for(100us);
                               ++written;
                             }});
  for (int job = 0; job < 150; ++job) {
    imager.submit(input, {}, destination_of(images[job]));
    ASSERT_LE(4 * (job + 1) - written, 8);
  }
  const Timings timings = imager.timings();
  EXPECT_EQ(written, 600);
  EXPECT_LE(allocations, 2 + 2 + 2 + 8 * 4);  // staging, inputs, streams and outputs
  EXPECT_EQ(timings.spans.size(), 10);
  const auto fft = std::find_if(timings.stages.begin(), timings.stages.end(),
                                [](const StageTiming& stage) { return stage.stage == Stage::fft; });
  ASSERT_NE(fft, timings.stages.end());
  EXPECT_EQ(fft->figures.count, 600);
  EXPECT_EQ(fft->polarisations.at(3).figures.count, 150);
}

TEST_P(Scheduling, WithoutTimersTheImagesAreTheSameAndOnlyHostStagesAreReported) {
  Workload workload;
  Pipeline imager = make_imager({.times_device = false});
  workload.run(imager);
  EXPECT_EQ(workload.failures(), 0);
  std::vector<Stage> stages;
  for (const StageTiming& stage : imager.timings().stages) stages.push_back(stage.stage);
  EXPECT_THAT(imager.timings().bottleneck, testing::StartsWith("unknown"));
  EXPECT_THAT(stages, testing::IsSupersetOf({Stage::read, Stage::write}));
  EXPECT_THAT(stages, testing::Each(testing::Not(testing::AnyOf(Stage::upload, Stage::grid,
                                                                Stage::fft, Stage::download))));
}

TEST_P(Scheduling, APauseBetweenStagesIsChargedToNeither) {
  Pipeline imager = make_imager({.kept_spans = 10});
  Lane& lane = imager.device().compute(0);
  lane.run({Stage::sort}, {HostCall{[] {}}});
  lane.drain();
  std::this_thread::sleep_for(30ms);
  lane.run({Stage::grid}, {HostCall{[] {}}});
  const std::vector<TimedSpan> spans = imager.timings().spans;
  ASSERT_EQ(spans.size(), 2);
  EXPECT_GE(spans[1].start_ms - spans[0].start_ms - spans[0].duration_ms, 29);
}

UVFLOW_ON_EACH_BACKEND(Scheduling);

}  // namespace
}  // namespace uvflow::test
