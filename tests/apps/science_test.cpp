#include <gmock/gmock.h>

#include <algorithm>

#include "tests/apps/command_line.hpp"

namespace uvflow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Science : public CommandLine {
 protected:
  void simulate(const std::string& name, const std::string& times = "8") {
    ASSERT_EQ(uvflow({"simulate", name, "--sky", "points", "--sources", "3", "--size", "96",
                      "--scale", "4asec", "--times", times})
                  .status,
              0);
  }

  Outcome image_small(std::vector<std::string> words) {
    words.insert(words.end(), {"--size", "96", "--scale", "4asec"});
    return image(words);
  }

  [[nodiscard]] FitsImage cube(const std::string& name) const {
    return read_fits(folder / "out" / name);
  }

  [[nodiscard]] double peak_of(const std::string& name) const {
    double peak = 0;
    for (const double value : cube(name).values) peak = std::max(peak, std::abs(value));
    return peak;
  }
};

TEST_P(Science, ACleanModelSubtractsFromItsOwnVisibilities) {
  simulate("sky.uvfits");
  const Outcome cleaned =
      image_small({"sky.uvfits", "--clean", "--pol", "IQUV", "--threshold", "0.1mJy",
                   "--auto-threshold", "0", "--beam", "20asec,10asec,150deg"});
  ASSERT_EQ(cleaned.status, 0) << cleaned.err;
  EXPECT_THAT(cleaned.out, HasSubstr("CLEAN I: stopped by threshold"));
  EXPECT_THAT(outputs(), ElementsAre("sky-dirty.fits", "sky-image.fits", "sky-model.fits",
                                     "sky-residual.fits"));
  EXPECT_NEAR(peak_of("sky-image.fits"), 1, 0.01);
  EXPECT_EQ(cube("sky-model.fits").text("BUNIT"), "Jy/pixel");
  EXPECT_EQ(cube("sky-image.fits").text("BUNIT"), "Jy/beam");
  EXPECT_DOUBLE_EQ(cube("sky-image.fits").number("BPA"), -30);

  const std::string before = contents_of(folder / "sky.uvfits");
  const auto predict = [&](const std::string& model, const std::string& flag) {
    return uvflow(
        {"predict", "out/" + model, "sky.uvfits", "-o", ".", "--device", GetParam(), flag});
  };
  ASSERT_EQ(predict("sky-model.fits", "--subtract").status, 0);
  ASSERT_EQ(predict("sky-model.fits", "--quiet").status, 0);
  EXPECT_EQ(contents_of(folder / "sky.uvfits"), before);
  ASSERT_EQ(image_small({"sky-subtracted.uvfits", "sky-predicted.uvfits", "--pol", "IQUV"}).status,
            0);
  EXPECT_LT(peak_of("sky-subtracted-dirty.fits"), 2e-4);
  EXPECT_NEAR(peak_of("sky-predicted-dirty.fits"), peak_of("sky-dirty.fits"), 3e-4);
  EXPECT_THAT(predict("sky-image.fits", "--overwrite").err, HasSubstr("Jy/beam"));
}

TEST_P(Science, AMaskIsHonouredAndAChangedOneIsNoticed) {
  simulate("sky.uvfits");
  FitsImage mask = FitsImage{}.add_axis("", 96).add_axis("", 96);
  mask.values.assign(mask.size(), 0);
  mask.values[100] = 1;
  save_fits(folder / "mask.fits", mask);
  const std::vector<std::string> words{"sky.uvfits", "--clean", "--mask", "mask.fits", "--resume"};
  ASSERT_EQ(image_small(words).status, 0);
  EXPECT_LT(peak_of("sky-model.fits"), 0.1);
  EXPECT_THAT(image_small(words).out, HasSubstr("skipped"));
  mask.values.assign(mask.size(), 1);
  std::filesystem::remove(folder / "mask.fits");
  save_fits(folder / "mask.fits", mask);
  ASSERT_EQ(image_small(words).status, 0);
  EXPECT_GT(peak_of("sky-model.fits"), 0.5);
  EXPECT_THAT(image(words).err, HasSubstr("the mask mask.fits: "));
  EXPECT_THAT(image({"sky.uvfits", "--niter", "5"}).err, HasSubstr("--clean"));
}

TEST_P(Science, CombinedInputsGiveTheirWeightedMean) {
  simulate("a.uvfits", "2");
  simulate("b.uvfits", "6");
  ASSERT_EQ(image_small({"a.uvfits", "b.uvfits"}).status, 0);
  ASSERT_EQ(image_small({"a.uvfits", "b.uvfits", "--combine"}).status, 0);
  const FitsImage a = cube("a-dirty.fits"), b = cube("b-dirty.fits"),
                  both = cube("a-combined-dirty.fits");
  for (std::size_t i = 0; i < both.values.size(); ++i) {
    ASSERT_NEAR(both.values[i], (a.values[i] + 3 * b.values[i]) / 4, 1e-4);
  }
  ASSERT_EQ(uvflow({"simulate", "elsewhere.uvfits", "--array", "track", "--times", "1",
                    "--channels", "1"})
                .status,
            0);
  EXPECT_THAT(image({"elsewhere.uvfits", "a.uvfits", "--combine"}).err, HasSubstr("phase centre"));
}

UVFLOW_ON_EACH_BACKEND(Science);

}  // namespace
}  // namespace uvflow::test
