#include "apps/values.hpp"

#include <gmock/gmock.h>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Values, AnglesTakeTheUsualSpellings) {
  for (const char* text :
       {"90asec", "90 arcsec", "90\"", "1.5amin", "1.5'", "1.5ARCMIN", "0.025deg", ".025°",
        "9e4mas", "90000masec", "9e7uas", "9e7µas", " +90 Arcseconds "}) {
    EXPECT_NEAR(parse_angle_rad(text), pi / 7200, 1e-15) << text;
  }
  for (const char* text :
       {"1.5", "", "asec", "-1deg", "0mas", "1,5asec", "2m", "infdeg", "1deg 2"}) {
    EXPECT_THAT([&] { parse_angle_rad(text); }, ThrowsMessage<Error>(HasSubstr("1.5asec"))) << text;
  }
}

TEST(Values, SizesCountsAndRanges) {
  EXPECT_EQ(parse_size("512"), std::pair(512, 512));
  EXPECT_EQ(parse_size("300 X 200"), std::pair(300, 200));
  for (const char* text : {"0", "5x", "1.5", "4x-4", "99999999999"})
    EXPECT_THROW(parse_size(text), Error) << text;
  EXPECT_EQ(parse_plane_count("ALL"), one_plane_each);
  EXPECT_THROW(parse_plane_count("-1"), Error);
  EXPECT_THAT(parse_index_ranges("3, 5-9,20~21"),
              ElementsAre(IndexRange{3, 3}, IndexRange{5, 9}, IndexRange{20, 21}));
  // Whether a colon includes its end depends on whom you ask.
  EXPECT_THROW(parse_index_ranges("0:8"), Error);
  EXPECT_EQ(parse_bytes("1.5GiB"), 3U << 29);
  EXPECT_THROW(parse_bytes("100"), Error);
}

TEST(Values, WeightingDevicesAndPolarisations) {
  EXPECT_EQ(parse_weighting("Briggs:-0.5"), (Weighting{Weighting::Scheme::briggs, -0.5}));
  for (const char* text : {"briggs", "natural:1", "super"})
    EXPECT_THROW(parse_weighting(text), Error) << text;
  EXPECT_THAT(parse_devices("CUDA:2, 0,cuda:2").indices, ElementsAre(2, 0, 2));
  EXPECT_THAT(parse_devices("cpu,cpu").indices, ElementsAre(0, 0));
  EXPECT_TRUE(parse_devices("cuda:all").is_all);
  for (const char* text : {"cuda:-1", "cuda:0,", "cuda:all,0", "cpu,cuda"})
    EXPECT_THROW(parse_devices(text), Error) << text;
  EXPECT_THAT(parse_polarisations("v,i"), ElementsAre(Pol::I, Pol::V));
  EXPECT_THAT(parse_polarisations("YYXX"), ElementsAre(Pol::XX, Pol::YY));
  for (const char* text : {"", "IQV", "I,XX", "X"})
    EXPECT_THROW(parse_polarisations(text), Error) << text;
}

TEST(Values, FluxesAndBeams) {
  for (const char* text : {"0.008", "8mJy", "8 mJy/beam", "8e3uJy"})
    EXPECT_DOUBLE_EQ(parse_flux_jy(text), 0.008) << text;
  EXPECT_THROW(parse_flux_jy("3sigma"), Error);
  EXPECT_EQ(parse_beam("2deg"), (Beam{2, 2, 0}));
  EXPECT_NEAR(parse_beam("2mas, 1mas, 163").angle_deg, -17, 1e-12);
  for (const char* text : {"2", "2mas,1mas", "2,1,30"})
    EXPECT_THROW(parse_beam(text), Error) << text;
}

TEST(Values, UvRangesNeedAUnit) {
  ImageSettings settings;
  parse_uv_range("1:50klambda", settings);
  EXPECT_EQ(settings.uv_wavelengths, (UvRange{1e3, 5e4}));
  settings = {};
  parse_uv_range("0.1km~2 Mlambda", settings);
  EXPECT_EQ(settings.uv_metres, (UvRange{100, INFINITY}));
  EXPECT_EQ(settings.uv_wavelengths, (UvRange{0, 2e6}));
  for (const char* text : {"1:50", ":", "5km", "1:2parsec"})
    EXPECT_THROW(parse_uv_range(text, settings), Error) << text;
}

}  // namespace
}  // namespace uvflow
