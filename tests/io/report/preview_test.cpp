#include "io/report/preview.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <png.h>

#include <future>

#include "io/report/preview/image_cube.hpp"
#include "io/report/preview/palette.hpp"
#include "kernels/error.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::preview {
namespace {

using Cards = std::vector<std::pair<std::string, std::string>>;

struct Box {
  int left = INT_MAX, top = INT_MAX, right = -1, bottom = -1;

  [[nodiscard]] int width() const { return right - left + 1; }
  [[nodiscard]] int height() const { return bottom - top + 1; }
};

// The bounds of a PNG's blank pixels. No other part of a preview has their colour, so tests use
// them as markers.
Box blank_box(const std::string& png) {
  png_image image{.version = PNG_IMAGE_VERSION};
  EXPECT_TRUE(png_image_begin_read_from_memory(&image, png.data(), png.size()));
  image.format = PNG_FORMAT_RGB;
  std::vector<Rgb> pixels(image.width * image.height);
  EXPECT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  const Rgb blank = palette()[static_cast<int>(Ink::blank)];
  Box box;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (pixels[i] != blank) continue;
    const auto x = static_cast<int>(i % image.width);
    const auto y = static_cast<int>(i / image.width);
    box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x), y};
  }
  return box;
}

Cards sky_cards(const std::string& step_x, const std::string& step_y) {
  return {
      {"CTYPE1", "'RA---SIN'"}, {"CTYPE2", "'DEC--SIN'"}, {"CDELT1", step_x}, {"CDELT2", step_y}};
}

class PreviewTest : public testing::Test {
 protected:
  // Always under the same name, so that previews differ only by what the file holds.
  std::filesystem::path save_cube(const std::vector<int>& lengths, const std::vector<float>& pixels,
                                  const Cards& cards = {}) {
    std::string bytes;
    const auto add = [&](const std::string& key, const auto& value) {
      bytes += fmt::format("{:<8}= {:<70}", key, fmt::format("{:>20}", value));
    };
    const auto end_block = [&](char filler) {
      bytes.resize(round_up<std::size_t>(bytes.size(), 2880), filler);
    };
    add("SIMPLE", "T");
    add("BITPIX", -32);
    add("NAXIS", lengths.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) add(fmt::format("NAXIS{}", i + 1), lengths[i]);
    for (const auto& [key, value] : cards) add(key, value);
    bytes += "END";
    end_block(' ');
    for (const float pixel : pixels) {
      const float stored = reorder(pixel, ByteOrder::big_endian);
      bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
    }
    end_block('\0');
    test::save(path_, bytes);
    return path_;
  }

  std::string preview(const std::vector<int>& lengths, const std::vector<float>& pixels,
                      const Cards& cards = {}) {
    return render_preview(save_cube(lengths, pixels, cards));
  }

 private:
  test::ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "Nançay [1]\t.fits";
};

TEST_F(PreviewTest, PutsNorthUpAndEastLeftWhicheverWayTheAxesRun) {
  const Box whole = blank_box(preview({2, 2}, {NAN, NAN, NAN, NAN}));
  const std::string usual = preview({2, 2}, {NAN, 1, 2, 3}, sky_cards("-0.1", "0.1"));
  const Box south_east = blank_box(usual);
  EXPECT_EQ(south_east.left, whole.left);
  EXPECT_EQ(south_east.bottom, whole.bottom);
  EXPECT_EQ(south_east.width(), whole.width() / 2);
  EXPECT_TRUE(usual == preview({2, 2}, {3, 2, 1, NAN}, sky_cards("0.1", "-0.1")));
}

TEST_F(PreviewTest, DrawsSkyMarksOnlyForSkyAxes) {
  const std::vector<float> pixels{0, 1, 2, 3};
  const std::string bare = preview({2, 2}, pixels);
  EXPECT_TRUE(bare == preview({2, 2}, pixels, {{"CDELT1", "-0.1"}, {"CDELT2", "0.1"}}));
  EXPECT_FALSE(bare == preview({2, 2}, pixels, sky_cards("-0.1", "0.1")));
  const Cards offsets{
      {"CTYPE1", "'XOFFSET'"}, {"CTYPE2", "'YOFFSET'"}, {"CDELT1", "-1"}, {"CDELT2", "1"}};
  EXPECT_FALSE(bare == preview({2, 2}, pixels, offsets));
}

TEST_F(PreviewTest, KeepsTheProportionsOnTheSky) {
  const std::vector<float> blank(2000 * 10, NAN);
  const Box oblong = blank_box(preview({200, 100}, blank));
  EXPECT_EQ(oblong.width(), 2 * oblong.height());
  const Box square = blank_box(preview({2000, 10}, blank, sky_cards("-0.001", "0.2")));
  EXPECT_EQ(square.width(), square.height());
  EXPECT_EQ(blank_box(preview({1, 20000}, blank)).width(), 1);
}

TEST_F(PreviewTest, ShowsTheMiddlemostPlaneWithData) {
  // Only plane 5 is half blank. The middle is plane 3.
  const std::vector<float> planes{1, 2, 0, 0, NAN, NAN, NAN, NAN, 0, 0, 1, NAN, 1, 2};
  const Box box = blank_box(preview({2, 1, 7}, planes));
  EXPECT_GT(box.width(), 0);
  EXPECT_EQ(box.width(), box.height());
}

TEST_F(PreviewTest, GivesEachPolarisationAPanel) {
  const Cards stokes{{"CTYPE3", "'STOKES'"}};
  const Box i = blank_box(preview({1, 1, 4}, {NAN, 0, -1, 1e38F}, stokes));
  const Box v = blank_box(preview({1, 1, 4}, {1e-40F, 0, -1, NAN}, stokes));
  EXPECT_GT(v.left, i.right);
  EXPECT_GT(v.top, i.bottom);
}

TEST_F(PreviewTest, FindsPlanesWhateverTheOrderOfAxes) {
  std::vector<float> planes(3 * 2 * 5);
  for (std::size_t i = 0; i < planes.size(); ++i) planes[i] = i;
  const Cards cards{{"CTYPE3", "'TIME'"}, {"CTYPE4", "'STOKES'"}, {"CRVAL4", "-5"},
                    {"CRPIX4", "1"},      {"CDELT4", "-1"},       {"CTYPE5", "'FREQ'"},
                    {"CRVAL5", "1.4E9"},  {"CRPIX5", "1"},        {"CDELT5", "1E7"}};
  const ImageCube cube(save_cube({1, 1, 3, 2, 5}, planes, cards));
  EXPECT_EQ(cube.pols(), (std::vector{Pol::XX, Pol::YY}));
  EXPECT_EQ(cube.describe_frame(cube.middle_frame()),
            "1 x 1 pixels, interval 2 of 3, channel 3 of 5, 1.42 GHz");
  float pixel = 0;
  cube.read_rows(cube.middle_frame(), 1, 0, {&pixel, 1});
  EXPECT_EQ(pixel, 1 + 3 * (1 + 2 * 2));
}

TEST_F(PreviewTest, RefusesWhatIsNotAWholeCube) {
  EXPECT_THROW(preview({}, {}), Error);
  EXPECT_THROW(preview({4, 0}, {}), Error);
  EXPECT_THROW(preview({40000, 1}, std::vector<float>(40000)), Error);
  EXPECT_THROW(preview({100, 100, 2'000'000'000}, {1}), Error);
  EXPECT_THROW(preview({1, 1, 5}, {1, 2, 3, 4, 5}, {{"CTYPE3", "'STOKES'"}}), Error);
}

TEST_F(PreviewTest, GivesTheSameBytesOnSeveralThreads) {
  const std::filesystem::path path = save_cube({2, 2}, {0, 1, 2, 3}, sky_cards("-0.1", "0.1"));
  std::vector<std::future<std::string>> previews(4);
  for (auto& png : previews) png = std::async(std::launch::async, render_preview, path);
  const std::string alone = render_preview(path);
  for (auto& png : previews) EXPECT_TRUE(png.get() == alone);
}

}  // namespace
}  // namespace uvflow::preview
