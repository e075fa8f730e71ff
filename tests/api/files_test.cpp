#include <algorithm>
#include <atomic>

#include "tests/api/fixture.hpp"
#include "tests/support/scratch_folder.hpp"
#include "uvflow/uvflow.h"

namespace uvflow::test {
namespace {

class Files : public OnEachDevice {
 protected:
  std::string simulate(const std::string& name) const {
    const std::string path = folder / name;
    simulate_file(path, {.sky = "points", .width = 64, .height = 64, .antennas = 12, .times = 8});
    return path;
  }
  InputOutcome image(const std::vector<std::string>& inputs, const FileOptions& options = {}) {
    const RunReport report = imager->image_files(inputs, folder.path(), settings, options);
    require_success(report);
    EXPECT_EQ(report.inputs.size(), 1);
    return report.inputs.at(0);
  }

  ScratchFolder folder;
  ImageSettings settings{.width = 64, .height = 64};
};

TEST_P(Files, AreCleanedAndTheirModelPredicted) {
  const std::string input = simulate("sky.uvfits");
  const std::filesystem::path model = folder / "sky-model.fits";
  EXPECT_REFUSED(image({input}, {.mask = model}), "a mask needs");
  settings.clean = {.max_iterations = 20};
  EXPECT_GT(image({input}).result.cleaning.at(0).iterations, 0);
  EXPECT_REFUSED(image({input}, {.overwrite = true, .mask = "absent.fits"}), "no mask absent.fits");

  const auto subtract = [&] {
    return imager->predict_file(model, input, folder.path(), {}, {.subtract = true});
  };
  EXPECT_EQ(subtract().inputs.at(0).outputs,
            std::vector<std::string>{folder / "sky-subtracted.uvfits"});
  EXPECT_REFUSED(require_success(subtract()), "exists");
  const ReportOptions clash{.trace = folder / "sky-predicted.uvfits"};
  EXPECT_REFUSED(imager->predict_file(model, input, folder.path(), {}, {.reports = clash}),
                 "could replace an output");

  uvflow_imager* from_c = nullptr;
  ASSERT_EQ(uvflow_create(nullptr, &from_c), UVFLOW_OK);
  EXPECT_EQ(uvflow_predict_file(from_c, model.c_str(), input.c_str(), folder.path().c_str(),
                                nullptr, nullptr),
            UVFLOW_OK);
  uvflow_destroy(from_c);
  EXPECT_TRUE(exists(folder / "sky-predicted.uvfits"));
}

TEST_P(Files, AreCombinedAndResumed) {
  const std::vector inputs{simulate("a.uvfits"), simulate("b.uvfits")};
  const std::uint64_t each = image({inputs[1]}).result.samples.at(0).counts[0];
  EXPECT_EQ(image(inputs, {.combine = true}).result.samples.at(0).counts[0], 2 * each);
  EXPECT_TRUE(image(inputs, {.combine = true, .resume = true}).skipped);
}

TEST_P(Files, AreTimedApartFromEarlierWork) {
  const std::vector inputs{simulate("a.uvfits")};
  const auto writes = [&] {
    const Timings timings =
        imager->image_files(inputs, folder.path(), settings, {.overwrite = true}).timings;
    return std::ranges::find(timings.stages, Stage::write, &StageTiming::stage)->figures.count;
  };
  EXPECT_EQ(writes(), 1);
  EXPECT_EQ(writes(), 1);
  EXPECT_EQ(imager->timings().startup_ms, 0);
}

TEST_P(Files, AreReportedInOrderWithoutBeingKept) {
  constexpr int absent = 700;  // more than are held back
  std::vector inputs{simulate("a.uvfits")};
  for (int i = 0; i < absent; ++i) inputs.push_back(folder / ("absent" + std::to_string(i) + "."));
  std::atomic<int> seen = 0;
  const RunReport report =
      imager->image_files(inputs, folder.path(), settings,
                          {.reports = {{folder / "run.json"}}, .returns_outcomes = false},
                          {.on_outcome = [&](const InputOutcome& /*outcome*/) { ++seen; }});
  EXPECT_EQ(seen, absent + 1);
  EXPECT_TRUE(report.inputs.empty());
  EXPECT_EQ(report.count(Status::ok), 1);
  EXPECT_REFUSED(require_success(report), "700 of 701 failed");
  const std::string saved = contents_of(folder / "run.json");
  std::size_t place = 0;
  for (std::size_t i = 1; i < inputs.size(); ++i) place = saved.find(inputs[i], place);
  EXPECT_NE(place, std::string::npos);
}

TEST_P(Files, CanBeStoppedFromC) {
  const std::string input = simulate("a.uvfits"), report = folder / "run.json";
  const uvflow_file_options options{
      .size = sizeof options, .report = report.c_str(), .should_stop = [](void*) { return 1; }};
  EXPECT_EQ(uvflow_image_file(input.c_str(), folder.path().c_str(), nullptr, &options),
            UVFLOW_ERROR);
  EXPECT_NE(contents_of(report).find("stopped"), std::string::npos);
  EXPECT_REFUSED(imager->image_files({input}, folder.path(), {}, {}, {.on_outcome = nullptr}),
                 "empty");
}

TEST_P(Files, AreDescribed) {
  std::vector<Description> all;
  describe_files({simulate("a.uvfits"), "absent.fits"}, {},
                 [&](const Description& description) { all.push_back(description); });
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(std::ranges::count(all[0].facts, std::pair<std::string, std::string>("rows", "528")),
            1);
  EXPECT_EQ(all[0].error, "");
  EXPECT_NE(all[1].error, "");
}

UVFLOW_ON_EACH_DEVICE(Files);

}  // namespace
}  // namespace uvflow::test
