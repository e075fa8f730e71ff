#include "tests/api/fixture.hpp"
#include "tests/support/scratch_folder.hpp"
#include "uvflow/uvflow.h"

namespace uvflow::test {
namespace {

class Files : public OnEachDevice {
 protected:
  std::string simulate(const std::string& name) const {
    const std::string path = folder / name;
    const std::string command = "'" UVFLOW_COMMAND "' simulate '" + path +
                                "' --sky points --size 64 --antennas 12 --times 8 >/dev/null";
    EXPECT_EQ(std::system(command.c_str()), 0);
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

  EXPECT_EQ(imager->predict_file(model, input, folder.path(), {}, {.subtract = true}).outputs,
            std::vector<std::string>{folder / "sky-subtracted.uvfits"});
  EXPECT_REFUSED(imager->predict_file(model, input, folder.path(), {}, {.subtract = true}),
                 "exists");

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

UVFLOW_ON_EACH_DEVICE(Files);

}  // namespace
}  // namespace uvflow::test
