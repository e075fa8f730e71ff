#include "tests/io/batch/running.hpp"

namespace uvflow::test {
namespace {

class Workers : public RunningBatches {
 protected:
  Workers() { settings.options.resume = settings.image.psf = true; }

  // The outputs and the accounts must be one worker's, and have come from that many jobs.
  void expect_shared(std::size_t workers, std::size_t jobs) {
    fs::remove_all(out);
    const RunReport report = run(workers);
    const RunReport alone = expect_right_outputs();
    ASSERT_EQ(endings(report), endings(alone));
    for (const WorkerSummary& worker : report.workers) jobs -= worker.jobs;
    EXPECT_EQ(jobs, 0U);
    const JobResult &found = report.inputs[0].result, &wanted = alone.inputs[0].result;
    EXPECT_EQ(found.shape.frame_count, wanted.shape.frame_count);
    EXPECT_EQ(found.blank_planes, wanted.blank_planes);
    for (std::size_t i = 0; i < wanted.samples.size(); ++i) {
      EXPECT_EQ(found.samples.at(i).counts, wanted.samples[i].counts);
    }
    EXPECT_EQ(run(workers).count(Status::skipped), report.inputs.size());
  }
};

TEST_P(Workers, ShareFilesAndMergeTheirTimings) {
  save_inputs(9);
  expect_shared(2, 9);
  const RunReport report = run(2);
  EXPECT_EQ(report.timings.stages.at(0).figures.count, 9U);
  EXPECT_EQ(report.workers.size(), 2U);
}

TEST_P(Workers, ShareThePlanesOfOneCube) {
  save_inputs(1);
  expect_shared(3, 3);
  expect_shared(7, 5);
}

TEST_P(Workers, ShareChannelsAndIntervalsThatDivideEvenly) {
  two_band_observation().save(in / "v.uvfits");
  expect_shared(2, 1);
  settings.image.channels_out = one_plane_each;
  expect_shared(4, 4);
  settings.image.channels_out = 4;
  expect_shared(3, 1);
  settings.image.intervals_out = 2;
  settings.image.times = {{0, 0}, {3, 5}};
  settings.image.weighting.scheme = Weighting::Scheme::uniform;
  expect_shared(3, 2);
}

TEST_P(Workers, AShareWithoutSamplesIsBlank) {
  UvfitsBuilder file = two_band_observation();
  for (UvRow& row : file.rows) std::fill_n(row.samples.begin(), 6, UvSample{1, 0});
  file.save(in / "v.uvfits");
  settings.image.channels_out = one_plane_each;
  expect_shared(2, 2);
}

TEST_P(Workers, DealOutFieldsThatCannotBeCut) {
  UvfitsBuilder file = two_band_observation();
  file.sources = {{1, "a", 24, 33}, {2, "b", 200, -5}, {3, "c", 0, 0}};
  for (std::size_t i = 0; i < file.rows.size(); ++i) file.rows[i].source = 1 + i % 3;
  file.save(in / "v.uvfits");
  expect_shared(2, 3);
}

TEST_P(Workers, AFailedShareLeavesNoCube) {
  save_inputs(1);
  std::array imagers{failing_imager(), make_imager()};
  EXPECT_EQ(endings(run_on(imagers)), "f");
  EXPECT_TRUE(names_in(out).empty());
}

UVFLOW_ON_EACH_BACKEND(Workers);

}  // namespace
}  // namespace uvflow::test
