#include <atomic>

#include "tests/io/batch/running.hpp"

namespace uvflow::test {
namespace {

class Faults : public RunningBatches {};

TEST_P(Faults, AStopAtAnyMomentLeavesOnlyWholeFilesAndResumes) {
  save_inputs(2);
  two_band_observation().save(in / "v.uvfits");
  settings.options.resume = settings.image.psf = true;
  for (const int checks : {0, 3, 8, 13, 18, 24, 30}) {
    fs::remove_all(out);
    std::atomic<int> left = checks;
    observer.should_stop = [&] { return left-- <= 0; };
    const RunReport stopped = run();
    ASSERT_EQ(stopped.inputs.size(), 3U);
    EXPECT_GT(stopped.count(Status::stopped), 0U);
    EXPECT_EQ(stopped.count(Status::failed), 0U);
    EXPECT_EQ(names_in(out).size(), 2 * stopped.count(Status::ok));
    observer = {};
    EXPECT_EQ(run().count(Status::skipped), stopped.count(Status::ok));
  }
  expect_right_outputs();
}

TEST_P(Faults, AnInputThatChangesUnderAJobGivesNoImage) {
  const fs::path input = in / "0.fits";
  const std::map<std::string, std::function<void()>> mishaps{
      {"shrank", [&] { fs::resize_file(input, 4000); }},
      {"vanished", [&] { fs::remove(input); }},
      {"changed", [&] { save(input, contents_of(in / "1.fits")); }}};
  for (const auto& mishap : mishaps) {
    fs::remove_all(out);
    fs::remove_all(in);
    fs::create_directory(in);
    save_inputs(2);
    // Memory is first asked for once the input is open, and before it is read.
    hooks.allocated = [&, is_first = true](auto...) mutable {
      if (std::exchange(is_first, false)) mishap.second();
    };
    const RunReport report = run_on(watched_imager());
    EXPECT_EQ(endings(report), "fo");
    EXPECT_TRUE(says(report.inputs.at(0).result.error, mishap.first));
    EXPECT_EQ(names_in(out), std::set<std::string>{"1-dirty.fits"});
  }
}

TEST_P(Faults, AFailedAllocationOfAnyKindEndsOneJob) {
  save_inputs(2);
  settings.options.resume = true;
  for (int doomed = 0;; ++doomed) {
    fs::remove_all(out);
    hooks.allocated = [&, count = 0](auto...) mutable {
      if (count++ == doomed) throw Error("out of memory on purpose");
    };
    const RunReport report = run_on(watched_imager());
    if (doomed > 0 && endings(report) == "oo") break;
    ASSERT_EQ(endings(report), "fo") << doomed;
    EXPECT_EQ(report.inputs[0].result.error, "out of memory on purpose");
    EXPECT_EQ(report.workers.at(0).failure, "");
    EXPECT_EQ(endings(run()), "os");
    expect_right_outputs();
  }
}

TEST_P(Faults, AJobTooLargeForMemoryIsRefusedWithWhatItNeeds) {
  save_inputs(1);
  two_band_observation().save(in / "v.uvfits");
  settings.image.width = settings.image.height = 32768;
  const RunReport report = run_on(make_imager({.memory_bytes = 1 << 28}));
  EXPECT_EQ(endings(report), "of");
  EXPECT_TRUE(says(report.inputs.at(1).result.error, "this image needs"));
}

TEST_P(Faults, AFailedDeviceLeavesTheRestToTheOthers) {
  save_inputs(9);
  std::array imagers{failing_imager(), make_imager()};
  const RunReport together = run_on(imagers);
  EXPECT_EQ(together.count(Status::failed), 1U);
  EXPECT_EQ(together.count(Status::ok), 8U);
  EXPECT_EQ(names_in(out).size(), 8U);

  fs::remove_all(out);
  const RunReport alone = run_on(watched_imager());
  EXPECT_EQ(endings(alone), "f--------");
  EXPECT_EQ(alone.workers.at(0).failure, "fell off the bus");
}

UVFLOW_ON_EACH_BACKEND(Faults);

}  // namespace
}  // namespace uvflow::test
