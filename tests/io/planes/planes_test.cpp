#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "io/fits/header_builder.hpp"
#include "tests/io/planes/planes_fixture.hpp"

namespace uvflow::test {
namespace {

constexpr long width = 7, height = 5, cells = width * height;

FitsImage cube(long complex_length = 3) {
  return FitsImage()
      .add_axis("COMPLEX", complex_length)
      .add_axis("UU---SIN", width, 0, 4, -2.5)
      .add_axis("VV---SIN", height, 0, 2, 4);
}

FitsImage with(FitsImage image, const Cards& cards) {
  for (const auto& [key, value] : cards) image.cards[key] = value;
  return image;
}

FitsImage six_axes() {
  return numbered(
      cube().add_axis("FREQ", 3, 1e8, 1, 1e6).add_axis("STOKES", 2, -5, 1, -1).add_axis("TIME", 2));
}

class Planes : public testing::Test {
 protected:
  const std::filesystem::path& saved(const FitsImage& image, const FitsForm& form = {}) {
    save_fits(path, image, form);
    return path;
  }
  PlaneFile read(const FitsImage& image, const FitsForm& form = {}) {
    return open_plane_file(saved(image, form));
  }
  void save_bytes(const std::vector<std::byte>& bytes, const std::string& before = "") {
    save(path, before + std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "!é [1] (a).dat";
};

TEST_F(Planes, DescribesACube) {
  const PlaneFile file =
      read(with(cube(), {{"OBSRA", 10.5}, {"OBSDEC", -20.}, {"POLCONV", "sum"}}));
  const PlaneInput& input = file.input;
  EXPECT_EQ(std::tuple(input.u.size, input.u.origin, input.u.step), std::tuple(7, 3, -2.5));
  EXPECT_EQ(std::tuple(input.v.size, input.v.origin, input.v.step), std::tuple(5, 1, 4.0));
  EXPECT_TRUE(input.has_scale && input.weight && file.normalised);
  EXPECT_EQ(input.correlations.at(0).pol, Pol::I);
  EXPECT_EQ(input.convention, StokesConvention::sum);
  EXPECT_EQ(file.observation.phase_centre.value().ra_deg, 10.5);
  EXPECT_FALSE(read(cube(2)).input.weight);
}

TEST_F(Planes, BareArrayClaimsNothing) {
  const PlaneFile file = read({.axes = {2, 6, 5, 4, 3}});
  EXPECT_FALSE(file.input.has_scale || file.normalised);
  EXPECT_EQ(std::tuple(file.input.u.origin, file.input.v.origin, file.input.u.step),
            std::tuple(3, 2, 1.0));
  EXPECT_EQ(file.input.correlations.at(0).pol, Pol::none);
  EXPECT_EQ(file.input.frame_count, 12U);
  EXPECT_EQ(file.axes.axes,
            (std::vector<FrameAxis>{{AxisKind::unlabelled, 4}, {AxisKind::unlabelled, 3}}));
}

TEST_F(Planes, SeparatesPolarisationsInAnyAxisOrder) {
  std::array<std::pair<std::string, long>, 3> order{{{"FREQ", 3}, {"STOKES", 4}, {"TIME", 2}}};
  do {
    FitsImage image = cube(2);
    long planes = 1, stride = 0;
    for (const auto& [type, length] : order) {
      image.add_axis(type, length);
      if (type == "STOKES") stride = planes;
      planes *= length;
    }
    std::array<std::vector<double>, 4> expected;
    for (long plane = 0; plane < planes; ++plane) {
      image.values.insert(image.values.end(), 2 * cells, plane);
      std::fill_n(std::back_inserter(expected.at(plane / stride % 4)), cells, plane);
    }
    const PlaneInput input = read(image).input;
    for (int pol = 0; pol < 4; ++pol) EXPECT_EQ(decoded(input, pol, input.real), expected.at(pol));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(Planes, EveryStorageFormGivesTheSameValues) {
  const std::vector<FitsForm> forms{
      {.bitpix = 8, .zero = -5, .blank = 255},
      {.bitpix = 16, .scale = 0.25, .zero = 100, .blank = -32768},
      {.bitpix = 32, .blank = -1, .gzip = true},
      {.bitpix = 64, .blank = -1, .extension = true},
      {.bitpix = -32, .scale = 2},
      {.bitpix = -64},
      {.bitpix = -32, .tile = {3}},
      {.bitpix = -64, .gzip = true, .tile = {3, 7, 2}},
      {.bitpix = 16, .scale = 0.5, .zero = 3, .blank = -9999, .tile = {2, 4, 3, 2, 2}}};
  FitsImage image = six_axes();
  image.values.back() = NAN;
  save_fits(folder / "plain", image);
  const PlaneInput plain = open_plane_file(folder / "plain").input;
  for (const FitsForm& form : forms) {
    SCOPED_TRACE(&form - forms.data());
    const PlaneInput input = read(image, form).input;
    EXPECT_EQ(decoded(input, 1, input.real), decoded(plain, 1, plain.real));
    EXPECT_EQ(decoded(input, 1, input.imaginary), decoded(plain, 1, plain.imaginary));
    EXPECT_EQ(decoded(input, 0, input.weight.value()), decoded(plain, 0, plain.weight.value()));
    EXPECT_TRUE(std::isnan(decoded(input, 1, input.weight.value()).back()));
  }
}

// CFITSIO never returns from some of these.
TEST_F(Planes, AGzippedTileThatIsDamagedAnywhereIsRefusedOrUnharmed) {
  const PlaneInput sound = read(six_axes(), {.tile = {3, 7, 2}}).input;
  const std::vector<double> right = decoded(sound, 1, sound.real);
  save_fits(folder / "sound", six_axes(), {.tile = {3, 7, 2}});
  const std::string bytes = contents_of(folder / "sound");
  const std::size_t last_tile = bytes.rfind("\x1f\x8b\x08");
  int refusals = 0;
  for (std::size_t at = last_tile; at <= bytes.find_last_not_of('\0'); ++at) {
    std::string damaged = bytes;
    std::fill(damaged.begin() + at, damaged.end(), at % 2 == 0 ? '\0' : 'U');
    save(folder / "damaged", damaged);
    const PlaneInput input = open_plane_file(folder / "damaged").input;
    try {
      EXPECT_EQ(decoded(input, 1, input.real), right);
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "is damaged", error.what());
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 20);
}

TEST_F(Planes, ThreadsReadAnyRange) {
  for (const FitsForm& form : {FitsForm{}, FitsForm{.tile = {3, 7, 2}}}) {
    const Records records = read(six_axes(), form).input.correlations.at(1).parts.at(0);
    EXPECT_EQ(records.granule_bytes, form.tile.empty() ? 8U : 2 * width * 12U);
    std::vector<std::byte> whole(6 * records.record_bytes);
    records.read(0, whole);
    const auto read_ranges = [&](unsigned seed) {
      std::mt19937 random(seed);
      for (int trial = 0; trial < 50; ++trial) {
        const std::size_t offset = random() % whole.size();
        std::vector<std::byte> piece(random() % (whole.size() - offset) + 1);
        records.read(offset, piece);
        EXPECT_TRUE(std::equal(piece.begin(), piece.end(), whole.begin() + offset));
      }
    };
    const std::array threads{std::jthread(read_ranges, 1), std::jthread(read_ranges, 2),
                             std::jthread(read_ranges, 3)};
  }
}

TEST_F(Planes, OtherSpellingsGiveTheSameAxis) {
  const std::vector<Cards> spellings{{{"CTYPE1", "complex"}, {"CTYPE2", "uu"}},
                                     {{"CRVAL2", 7.5}, {"CRPIX2", 1.}},
                                     {{"CDELT2", -0.0025}, {"CUNIT2", "klambda"}},
                                     {{"CDELT2", 1.}, {"CD2_2", -2.5}, {"CD2_3", 0.}},
                                     {{"CDELT2", 1.25}, {"PC02_02", -2.}, {"PC02_03", 1e-17}},
                                     {{"CDELT2", 2.5}, {"PC002002", -1.}, {"PC2_3A", 1.}}};
  for (const Cards& cards : spellings) {
    const UvAxis u = read(with(cube(), cards)).input.u;
    EXPECT_EQ(u.origin, 3);
    EXPECT_DOUBLE_EQ(u.step, -2.5);
  }
}

TEST_F(Planes, FrameAxesPassThroughInStandardUnits) {
  const FitsImage image = cube().add_axis("TIME", 2, 5, 1, 2).add_axis("IF", 1).add_axis("FREQ", 3);
  const FrameAxes axes =
      read(with(image, {{"CUNIT4", "SEC"}, {"CUNIT6", "MHz"}, {"DATEREF", "2000-01-01"}})).axes;
  EXPECT_EQ(axes.axes, (std::vector<FrameAxis>{{AxisKind::time, 2, {5, 1, 2}, "s"},
                                               {AxisKind::frequency, 3, {1e6, 1, 1e6}, "Hz"}}));
  EXPECT_EQ(axes.time_reference_mjd, 51544);
}

TEST_F(Planes, ExtensionInheritsWhatItLacks) {
  const Cards primary{{"OBSRA", 1.}, {"OBSDEC", 2.}, {"OBJECT", "outer"}, {"POLCONV", "sum"}};
  const PlaneFile file =
      read(with(cube(), {{"OBJECT", "inner"}}), {.extension = true, .primary_cards = primary});
  EXPECT_EQ(file.observation.phase_centre.value().dec_deg, 2);
  EXPECT_EQ(file.observation.object, "inner");
  EXPECT_EQ(file.input.convention, StokesConvention::sum);
}

TEST_F(Planes, RefusesCardsThatWouldMislead) {
  const std::vector<std::pair<Cards, const char*>> faults{
      {{{"CRPIX2", 3.5}}, "not a whole cell"},
      {{{"CRVAL3", 1.}}, "not a whole cell"},
      {{{"CRPIX2", 1e300}}, "not a whole cell"},
      {{{"CDELT3", 0.}}, "CDELT3"},
      {{{"CUNIT2", "m"}}, "wavelengths"},
      {{{"PC2_3", 0.1}}, "PC2_3 = 0.1 rotates"},
      {{{"CROTA3", 30.}}, "CROTA3"},
      {{{"CTYPE2", "UU---NCP"}}, "NCP"},
      {{{"CRVAL5", 0.}}, "polarisation code"},
      {{{"CDELT5", 0.}}, "XX twice"},
      {{{"CTYPE4", "WW"}}, "axis 4 is WW"},
      {{{"CTYPE6", "FREQ"}}, "two axes are FREQ"},
      {{{"CTYPE2", ""}, {"CTYPE3", ""}}, "no CTYPE2"}};
  for (const auto& [cards, words] : faults) {
    EXPECT_TRUE(refused(saved(with(six_axes(), cards)), words)) << words;
  }
}

TEST_F(Planes, SaysWhatAWrongFileHolds) {
  EXPECT_TRUE(refused(saved(FitsImage().add_axis("RA---SIN", 8).add_axis("DEC--SIN", 8)), "sky"));
  EXPECT_TRUE(refused(saved({.axes = {8, 9}}), "wrong shape for uv planes: the axes are 8 x 9"));
  EXPECT_TRUE(refused(saved(cube(4)), "COMPLEX 4"));
  EXPECT_TRUE(refused(saved({.axes = {2, 32769, 1}}), "limit of 32768"));
  EXPECT_TRUE(refused(saved({}), "no data"));
  const std::vector<TableColumn> columns{{"A", std::vector<double>{1}}};
  save_bytes(binary_table_bytes("T", 1, columns), contents_of(path));
  EXPECT_TRUE(refused(path, "only tables"));
}

TEST_F(Planes, RefusesTilesThatCfitsioMisreads) {
  EXPECT_TRUE(refused(saved(six_axes(), {.tile = {3, 7, 5, 1, 1, 2}}), "sixth axis"));
  std::string content = contents_of(saved(cube(), {.bitpix = 32, .tile = {3}}));
  save(path, content.replace(content.find("32", content.find("ZBITPIX")), 2, "64"));
  EXPECT_TRUE(refused(path, "64-bit integers"));
}

TEST_F(Planes, RefusesTwoCubesInOneFile) {
  const std::string extension = contents_of(saved(cube(), {.extension = true})).substr(2880);
  save(path, contents_of(saved(cube())) + extension);
  EXPECT_TRUE(refused(path, "HDUs 1 and 2"));
}

TEST_F(Planes, RefusesAHeaderThatClaimsTooMuch) {
  for (const FitsForm& form : {FitsForm{}, FitsForm{.tile = {3}}}) {
    resize_file(path, file_size(saved(six_axes(), form)) - 2880);
    EXPECT_TRUE(refused(path, "truncated"));
  }
  save_bytes(HeaderBuilder::for_image(std::vector<std::uint64_t>{2, 30000, 30000, 1000}).bytes());
  EXPECT_TRUE(refused(path, "truncated"));
  save_bytes(
      HeaderBuilder::for_image(std::vector<std::uint64_t>{2, 8, 8, 1 << 30, 1 << 20}).bytes());
  EXPECT_TRUE(refused(path, "planes are past the limit"));
}

}  // namespace
}  // namespace uvflow::test
