#include "io/cube/fits_cube_sink.hpp"

#include <gtest/gtest.h>

#include "kernels/error.hpp"
#include "tests/io/cube/gaussian_psf.hpp"
#include "tests/support/fits_builder.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

using Numbers = std::vector<double>;

void expect_cards(const FitsImage& image, const Cards& expected) {
  for (const auto& [key, value] : expected) EXPECT_EQ(image.cards.at(key), value) << key;
}

void expect_absent(const FitsImage& image, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) EXPECT_FALSE(image.cards.contains(key)) << key;
}

class CubeSink : public testing::Test {
 protected:
  // A dirty plane and its weight sum are 100 × polarisation + frame.
  void write_pol(FitsCubeSink& sink, Product product, std::size_t pol) {
    std::vector<float> pixels;
    Numbers weights;
    for (std::size_t frame = 0; frame < shape.frame_count; ++frame) {
      weights.push_back(100 * pol + frame);
      const bool is_psf = product == Product::psf || output.dirty_is_psf;
      for (const float value : is_psf ? gaussian_psf(shape, beam_of(frame))
                                      : std::vector<float>(shape.pixel_count(), weights.back())) {
        pixels.push_back(reorder(value, sink.byte_order()));
      }
    }
    // In two batches, and the later one first.
    const std::size_t half = shape.frame_count / 2;
    for (const auto& [first, count] : {std::pair{half, shape.frame_count - half}, {0, half}}) {
      sink.write(
          {product, pol, first, count,
           std::span(pixels).subspan(first * shape.pixel_count(), count * shape.pixel_count()),
           std::span(weights).subspan(first, count)});
    }
  }

  FitsImage run() {
    FitsCubeSink sink(output);
    sink.begin(shape);
    for (const Product product : shape.products) {
      for (std::size_t pol = 0; pol < shape.pols.size(); ++pol) write_pol(sink, product, pol);
    }
    sink.finish();
    return read_fits(dirty);
  }

  Numbers plane_values(const FitsImage& image) const {
    Numbers values;
    for (std::size_t at = shape.pixel_count(); at <= image.size(); at += shape.pixel_count()) {
      values.push_back(image.values[at - 1]);
    }
    return values;
  }

  void observe(std::vector<Interval> channels_hz, std::vector<Interval> intervals_jd) {
    shape.frame_count = channels_hz.size() * intervals_jd.size();
    shape.channels_hz = std::move(channels_hz);
    shape.intervals_jd = std::move(intervals_jd);
  }

  void ask_for_differing_beams() {
    shape.products.push_back(Product::psf);
    observe({{1e8, 1e6}, {2e8, 1e6}, {4e8, 2e6}}, {{2451545, 0.5}, {2451546, 0.25}});
    beam_of = [](std::size_t frame) { return Beam{frame == 1 ? NAN : 4.0 + frame, 3, 30}; };
  }

  ScratchFolder folder;
  std::filesystem::path dirty = folder / "dirty.fits";
  std::filesystem::path psf = folder / "psf.fits";
  CubeShape shape{15, 12, degree_rad, 2 * degree_rad, {Pol::XX, Pol::YY}, {Product::dirty}};
  CubeOutput output{.paths = {{Product::dirty, dirty}, {Product::psf, psf}},
                    .observation = {.phase_centre = {{-10, 45}}, .frame = "FK4", .equinox = 1950}};
  std::function<Beam(std::size_t)> beam_of = [](std::size_t) { return Beam{6, 4, -30}; };
};

TEST_F(CubeSink, DescribesVisibilityCubes) {
  observe({{2e8, 1e6}, {1e8, 1e6}}, {{2451545, 0.25}, {2451545.25, 0.25}});
  output.normalised = true;
  const FitsImage image = run();
  EXPECT_EQ(image.axes, (std::vector<long>{15, 12, 2, 2, 2}));
  EXPECT_EQ(plane_values(image), (Numbers{0, 1, 100, 101, 2, 3, 102, 103}));
  expect_cards(image, {{"CTYPE1", "RA---SIN"}, {"CRVAL1", 350.}, {"CRPIX1", 8.}, {"CDELT1", -1.}});
  expect_cards(image, {{"CTYPE2", "DEC--SIN"}, {"CRVAL2", 45.}, {"CRPIX2", 7.}, {"CDELT2", 2.}});
  expect_cards(image, {{"CTYPE3", "FREQ"}, {"CRVAL3", 2e8}, {"CDELT3", -1e8}});
  expect_cards(image, {{"CTYPE4", "STOKES"}, {"CRVAL4", -5.}, {"CDELT4", -1.}});
  expect_cards(image, {{"CRVAL5", 43200.}, {"CDELT5", 21600.}, {"MJDREF", 51544.}});
  expect_cards(image, {{"DATE-OBS", "2000-01-01T09:00:00.000"}, {"MJD-OBS", 51544.375}});
  expect_cards(image, {{"RADESYS", "FK4"}, {"EQUINOX", 1950.}, {"BUNIT", "Jy/beam"}});
  expect_absent(image, {"BMAJ", "SPECSYS", "OBJECT"});
  EXPECT_TRUE(read_column(dirty, "PLANES", "FREQ").empty());
}

TEST_F(CubeSink, PutsFrequencyBeforeTimeWhateverTheInputsOrder) {
  output.axes = {{{AxisKind::time, 3, {0, 1, 2}, "s"}, {AxisKind::frequency, 2, {1e8}, "Hz"}}};
  shape.frame_count = 6;
  const FitsImage image = run();
  EXPECT_EQ(plane_values(image), (Numbers{0, 3, 100, 103, 1, 4, 101, 104, 2, 5, 102, 105}));
  expect_absent(image, {"CDELT3", "MJDREF", "DATE-OBS", "BUNIT"});
}

TEST_F(CubeSink, WithoutAPhaseCentreKeepsOnlyTheScale) {
  output.observation.phase_centre.reset();
  output.dirty_is_psf = true;
  const FitsImage image = run();
  expect_cards(image, {{"CTYPE1", "XOFFSET"}, {"CDELT1", -1.}, {"CTYPE3", "STOKES"}});
  expect_absent(image, {"RADESYS", "EQUINOX"});
  EXPECT_NEAR(image.number("BMAJ"), 6, 1e-4);
}

TEST_F(CubeSink, BareArraysClaimNoCoordinates) {
  shape = {5, 4, 0, 0, {Pol::none}, {Product::dirty, Product::psf}, 3};
  output.axes = {{{AxisKind::unlabelled, 1}, {AxisKind::unlabelled, 3}}};
  const FitsImage image = run();
  EXPECT_EQ(image.axes, (std::vector<long>{5, 4, 1, 3}));
  EXPECT_EQ(plane_values(image), (Numbers{0, 1, 2}));
  expect_absent(image, {"CTYPE1", "CDELT1", "CRVAL1", "RADESYS", "BMAJ"});
}

TEST_F(CubeSink, TextOfAnyKindAndLengthStaysText) {
  output.observation.object = std::string(100, '\'') + "é\nEND";
  output.existing = Existing::overwrite;
  shape.products.push_back(Product::psf);
  // Over these lengths the beam's cards fall on each side of a block's end, or are never added.
  for (int cards = 1; cards <= 36; ++cards) {
    output.history = {std::string(72 * cards, 'h')};
    beam_of = [=](std::size_t) { return Beam{cards % 2 == 0 ? NAN : 6, 4, 0}; };
    const FitsImage image = run();
    EXPECT_EQ(image.text("OBJECT"), std::string(100, '\'') + "\\xc3\\xa9\\x0aEND");
    EXPECT_EQ(image.text("HISTORY"), output.history[0]);
    EXPECT_EQ(plane_values(image), (Numbers{0, 100}));
  }
}

TEST_F(CubeSink, OneBeamGoesIntoEveryHeader) {
  shape.products.push_back(Product::psf);
  run();
  for (const auto& path : {dirty, psf}) {
    const FitsImage image = read_fits(path);
    EXPECT_NEAR(image.number("BMAJ"), 6, 1e-4);
    EXPECT_NEAR(image.number("BMIN"), 4, 1e-4);
    EXPECT_NEAR(image.number("BPA"), -30, 1e-3);
    expect_absent(image, {"CASAMBM"});
  }
}

TEST_F(CubeSink, TablesDescribePlanesThatDiffer) {
  ask_for_differing_beams();
  EXPECT_EQ(run().text("CASAMBM"), "T");
  const Numbers major_deg{4, 0, 6, 4, 0, 6, 7, 8, 9, 7, 8, 9};
  const Numbers major_arcsec = read_column(dirty, "BEAMS", "BMAJ");
  for (int row = 0; row < 12; ++row) EXPECT_NEAR(major_arcsec.at(row) / 3600, major_deg[row], 1e-3);
  EXPECT_EQ(read_column(psf, "BEAMS", "POL"), (Numbers{0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1}));
  EXPECT_EQ(read_column(psf, "PLANES", "FREQ"), (Numbers{1e8, 2e8, 4e8, 1e8, 2e8, 4e8}));
  EXPECT_EQ(read_column(dirty, "PLANES", "MJD").at(3), 51545.5);
  EXPECT_EQ(read_column(dirty, "PLANES", "WEIGHT"),
            (Numbers{0, 100, 1, 101, 2, 102, 3, 103, 4, 104, 5, 105}));
}

TEST_F(CubeSink, PassesFitsverify) {
  if (std::system("command -v fitsverify >/dev/null") != 0) GTEST_SKIP() << "needs fitsverify";
  ask_for_differing_beams();
  output.observation.object = std::string(200, 'a');
  run();
  EXPECT_EQ(std::system(("fitsverify -q '" + dirty.string() + "'").c_str()), 0);
}

TEST_F(CubeSink, PublishesNothingUntilEveryProductIsWhole) {
  int published = 0;
  output.on_published = [&] { published += exists(dirty) && exists(psf) ? 1 : 100; };
  shape.products.push_back(Product::psf);
  {
    FitsCubeSink sink(output);
    sink.begin(shape);
    for (const int pol : {0, 1}) write_pol(sink, Product::dirty, pol);
    EXPECT_THROW(sink.finish(), Error);
  }
  EXPECT_TRUE(is_empty(folder.path()));
  run();
  EXPECT_EQ(published, 1);
  EXPECT_THROW(FitsCubeSink{output}, Error);
}

TEST_F(CubeSink, RefusesWhatAHeaderCannotSay) {
  shape.pols = {Pol::I, Pol::Q, Pol::V};
  EXPECT_THROW(run(), Error);
  shape.pols = {Pol::I};
  output.observation.phase_centre = {0, 91};
  EXPECT_THROW(run(), Error);
}

}  // namespace
}  // namespace uvflow::test
