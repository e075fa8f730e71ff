#include "tests/io/planes/planes_fixture.hpp"

namespace uvflow::test {
namespace {

class WscleanPair : public testing::Test {
 protected:
  WscleanPair() {
    half.add_axis("U---WAV", 5, 0, 3.5, 10).add_axis("V---WAV", 4, 0, 3, 20);
    half.add_axis("FREQ", 1, 1e9).add_axis("STOKES", 1, 2);
    half.cards.insert({{"WSCNORMF", 50.}, {"WSCNITER", 0.}});
  }

  PlaneKind kind_of(const std::string& name) {
    save_fits(folder / (name + "-real.fits"), half);
    save_fits(folder / (name + "-imag.fits"), half);
    return open_plane_file(folder / (name + "-real.fits")).kind;
  }

  ScratchFolder folder;
  FitsImage half;
  std::filesystem::path real = folder / "a-uv-real.fits";
  std::filesystem::path imaginary = folder / "a-uv-imag.fits";
};

TEST_F(WscleanPair, EitherHalfFindsTheOtherHoweverItIsStored) {
  const std::filesystem::path packed = folder / "a-uv-imag.fits.fz";
  save_fits(real, numbered(half), {.bitpix = -64});
  half.values.assign(20, -3);
  save_fits(packed, half, {.tile = {5}});
  for (const auto& path : {real, packed}) {
    const PlaneInput input = open_plane_file(path).input;
    EXPECT_EQ(decoded(input, 0, input.real).at(19), 19);
    EXPECT_EQ(decoded(input, 0, input.imaginary), half.values);
    EXPECT_EQ(input.correlations.at(0).pol, Pol::Q);
    EXPECT_EQ(std::tuple(input.u.origin, input.u.step, input.v.origin, input.v.step),
              std::tuple(2, -10.0, 2, -20.0));
    EXPECT_DOUBLE_EQ(input.gain, 1 / (std::sqrt(2) * 50));
  }
}

TEST_F(WscleanPair, KindFollowsTheNameAndCleaning) {
  EXPECT_EQ(kind_of("a-uv"), PlaneKind::dirty);
  half.cards["WSCNITER"] = 100.;
  EXPECT_EQ(kind_of("a-uv"), PlaneKind::residual);
  EXPECT_EQ(kind_of("a-uvpsf"), PlaneKind::psf);
}

TEST_F(WscleanPair, NamesAMissingOrMismatchedPartner) {
  save_fits(real, half);
  EXPECT_TRUE(refused(real, "its partner a-uv-imag.fits: cannot open"));
  const std::map<std::string, std::string> faults{{"CDELT1", "cell size"},
                                                  {"CRVAL3", "frequency"},
                                                  {"CRVAL4", "polarisation"},
                                                  {"WSCNORMF", "WSCNORMF"}};
  for (const auto& [key, words] : faults) {
    FitsImage other = half;
    other.cards[key] = 3.;
    save_fits(imaginary, other);
    EXPECT_TRUE(refused(real, "a-uv-imag.fits: it differs in " + words));
  }
  half.axes[0] = 6;
  save_fits(imaginary, half);
  EXPECT_TRUE(refused(real, "differs in shape"));
}

TEST_F(WscleanPair, RefusesARenamedOrUnscaledHalf) {
  save_fits(folder / "renamed.fits", half);
  EXPECT_TRUE(refused(folder / "renamed.fits", "half of a WSClean pair"));
  half.cards.erase("WSCNORMF");
  save_fits(real, half);
  EXPECT_TRUE(refused(real, "WSCNORMF is missing"));
}

}  // namespace
}  // namespace uvflow::test
