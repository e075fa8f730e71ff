#include "io/model/model.hpp"

#include "io/model/mask.hpp"
#include "tests/io/combine/whole_input.hpp"
#include "tests/support/fits_builder.hpp"
#include "tests/support/raw_fits.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

constexpr double pixel_deg = 1e-3;
constexpr double pixel_rad = pixel_deg * pi / 180;

// Starts as 8 x 6 pixels, with 2 Jy one pixel west and two north of the centre.
class SkyFile : public testing::Test {
 protected:
  SkyFile() {
    image.add_axis("RA---SIN", 8, 150, 5, -pixel_deg).add_axis("DEC--SIN", 6, 30, 4, pixel_deg);
    image.cards["BUNIT"] = "JY/PIXEL";
    image.cards["EQUINOX"] = 2000.0;
    image.values.resize(48);
    image.values[5 * 8 + 5] = 2;
  }

  std::filesystem::path saved() {
    std::filesystem::remove(folder / "sky.fits");
    save_fits(folder / "sky.fits", image, form);
    if (!tables.empty()) save(folder / "sky.fits", contents_of(folder / "sky.fits") + tables);
    return folder / "sky.fits";
  }

  ScratchFolder folder;
  FitsImage image;
  FitsForm form;
  std::string tables;
};

class Model : public SkyFile {
 protected:
  struct Point {
    double flux_jy, east_pixels, north_pixels, type = 0, size_deg = 0;
  };

  void add_components(int version, const std::vector<Point>& points) {
    RawTable table("BINTABLE", "AIPS CC", version);
    for (const Point& point : points) {
      table.numbers("FLUX", -32, {point.flux_jy});
      table.numbers("DELTAX", -32, {point.east_pixels * pixel_deg});
      table.numbers("DELTAY", -32, {point.north_pixels * pixel_deg});
      table.numbers("MAJOR AX", -32, {point.size_deg});
      table.numbers("TYPE OBJ", -32, {point.type});
      table.end_row();
    }
    tables += table.bytes();
  }

  float flux_at(int west, int north, std::size_t plane = 0) {
    const ModelFile model = read_model(saved());
    return model.pixels_jy.at((plane * model.height + model.height / 2 + north) * model.width +
                              model.width / 2 + west);
  }

  testing::AssertionResult is_refused(const std::string& cause) {
    return fails_with(cause, [&] { read_model(saved()); });
  }
};

TEST_F(Model, KeepsAnImageThatIsInOrder) {
  const ModelFile model = read_model(saved());
  EXPECT_EQ(model.pixels_jy, std::vector<float>(image.values.begin(), image.values.end()));
  EXPECT_DOUBLE_EQ(model.pixel_x_rad, pixel_rad);
  EXPECT_EQ(model.pols, std::vector{Pol::I});
  EXPECT_TRUE(model.channels_hz.empty());
  for (const FitsForm& other : {FitsForm{.bitpix = 16, .scale = 0.5}, FitsForm{.gzip = true},
                                FitsForm{.extension = true, .tile = {8, 2}}}) {
    form = other;
    EXPECT_EQ(flux_at(1, 2), 2);
  }
}

TEST_F(Model, IsCentredAndFlipped) {
  image.cards["CRPIX1"] = -3.0;
  EXPECT_EQ(flux_at(9, 2), 2);
  image.cards["CDELT1"] = pixel_deg;
  image.cards["CDELT2"] = -pixel_deg;
  EXPECT_EQ(flux_at(-9, -2), 2);
  image.cards["CRPIX2"] = 3.5;
  EXPECT_TRUE(is_refused("between pixels"));
  image.cards["CRPIX2"] = 1e6;
  EXPECT_TRUE(is_refused("past the limits"));
}

TEST_F(Model, OrdersPlanesByRisingFrequency) {
  image.add_axis("FREQ", 3, 1.2e9, 1, -1e8).add_axis("STOKES", 2, 1, 1, 3);
  image.values.assign(image.size(), 0);
  image.values[3 * 48 + 3 * 8 + 4] = 5;  // V, at 1.2 GHz
  const ModelFile model = read_model(saved());
  EXPECT_EQ(model.pols, (std::vector{Pol::I, Pol::V}));
  EXPECT_EQ(model.channels_hz.at(0).centre, 1e9);
  EXPECT_EQ(flux_at(0, 0, 2 * 2 + 1), 5);
  image.cards["CTYPE3"] = "VRAD";
  EXPECT_TRUE(is_refused("'VRAD'"));
}

TEST_F(Model, TakesUnevenFrequenciesFromThePlanesTable) {
  image.add_axis("FREQ", 3, 1e9, 1, 2e8).values.clear();
  RawTable table("BINTABLE", "PLANES");
  for (const double hz : {1e9, 1.1e9, 1.4e9}) {
    table.numbers("FREQ", -64, {hz});
    table.numbers("BANDWIDTH", -64, {1e6});
    table.end_row();
  }
  tables = table.bytes();
  EXPECT_EQ(read_model(saved()).channels_hz.at(1).centre, 1.1e9);
}

TEST_F(Model, AllowsBlanksOnlyPastTheHorizon) {
  image.values[0] = NAN;
  EXPECT_TRUE(is_refused("blank or not finite"));
  image.cards["CDELT1"] = -15.0;
  EXPECT_EQ(flux_at(-4, -3), 0);
}

TEST_F(Model, KnowsItsUnits) {
  image.cards["BUNIT"] = "mJy pix-1";
  EXPECT_FLOAT_EQ(flux_at(1, 2), 2e-3);
  image.cards["BUNIT"] = "MJy/sr";
  EXPECT_TRUE(is_refused("'MJy/sr'"));
  image.cards["BUNIT"] = "Jy/beam";
  EXPECT_TRUE(is_refused("no AIPS CC table"));
  image.cards.erase("BUNIT");
  EXPECT_TRUE(is_refused("BUNIT is missing"));
}

TEST_F(Model, RefusesOtherProjections) {
  image.cards["PV2_2"] = 1.7;
  EXPECT_TRUE(is_refused("PV2_2"));
  image.cards["CTYPE1"] = "RA---TAN";
  EXPECT_TRUE(is_refused("RA---TAN"));
}

TEST_F(Model, PrefersTheLatestComponents) {
  image.cards["BUNIT"] = "JY/BEAM";
  add_components(2, {{1, 2, -1}, {0.5, 2, -1}, {3, -20, 0}});
  add_components(1, {{9, 2, -1}});
  EXPECT_EQ(flux_at(-2, -1), 1.5);
  EXPECT_EQ(flux_at(20, 0), 3);
  EXPECT_EQ(flux_at(1, 2), 0);
}

TEST_F(Model, RefusesComponentsThatPixelsCannotHold) {
  add_components(1, {{1, 0, 0}, {1, 0.3, 0}});
  EXPECT_TRUE(is_refused("component 2 is 0.3 pixels off"));
  add_components(2, {{1, 0, 0, 1, 1e-3}});
  EXPECT_TRUE(is_refused("a Gaussian"));
}

TEST_F(Model, MustLieOnItsField) {
  const ModelFile model = read_model(saved());
  EXPECT_NO_THROW(require_model_of({SkyPosition{-210, 30.000001}, "ICRS"}, model));
  EXPECT_TRUE(fails_with("differ by 0.36 arcsec", [&] {
    require_model_of({SkyPosition{150, 30.0001}}, model);
  }));
  EXPECT_TRUE(fails_with("FK4 1950", [&] {
    require_model_of({SkyPosition{150, 30}, "FK4"}, model);
  }));
}

class MaskFile : public SkyFile {
 protected:
  testing::AssertionResult is_refused(const std::string& cause) {
    return fails_with(cause, [&] { read_mask(saved(), target); });
  }

  MaskedImage target{8, 6, pixel_rad, pixel_rad, {SkyPosition{150, 30}}};
};

TEST_F(MaskFile, AllowsFinitePixelsThatAreNotZero) {
  image.values[0] = NAN;
  image.values[1] = -0.5;
  std::vector<std::uint8_t> wanted(48);
  wanted[1] = wanted[45] = 1;
  EXPECT_EQ(read_mask(saved(), target).allowed, wanted);
  image.cards.clear();
  const Mask bare = read_mask(saved(), target);
  EXPECT_TRUE(std::ranges::equal(bare.plane(7, Pol::V), wanted));
  image.values.clear();
  EXPECT_TRUE(is_refused("allows no pixel"));
}

TEST_F(MaskFile, MayHaveAPlaneForEachChannelAndPolarisation) {
  image.add_axis("FREQ", 3, 1e9, 1, 1e8).add_axis("STOKES", 2);
  image.values.assign(image.size(), 0);
  image.values[4 * 48 + 9] = 1;
  const Mask mask = read_mask(saved(), target);
  EXPECT_EQ(mask.plane(1, Pol::Q)[9], 1);
  EXPECT_EQ(mask.plane(1, Pol::I)[9], 0);
  EXPECT_TRUE(fails_with("3 channels", [&] { mask.require_planes_for(2, {}); }));
  EXPECT_TRUE(fails_with("none for V", [&] { mask.require_planes_for(3, std::vector{Pol::V}); }));
}

TEST_F(MaskFile, NamesHowItsGeometryDiffers) {
  image.cards["CRVAL2"] = 30.001;
  EXPECT_TRUE(is_refused("differ by 3.6 arcsec"));
  image.cards["CRPIX2"] = 3.0;
  EXPECT_TRUE(is_refused("CRPIX2 is 3, but must be 4"));
  image.cards["CDELT1"] = -2 * pixel_deg;
  EXPECT_TRUE(is_refused("pixels are 7.2 arcsec"));
  target.width = 10;
  EXPECT_TRUE(is_refused("8 x 6 pixels, but the image is 10 x 6"));
}

}  // namespace
}  // namespace uvflow::test
