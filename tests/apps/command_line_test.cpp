#include <gmock/gmock.h>

#include <random>

#include "apps/commands.hpp"
#include "tests/apps/command_line.hpp"
#include "tests/support/uvfits_builder.hpp"

namespace uvflow::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Whole numbers, so that every BITPIX holds them exactly.
FitsImage small_planes() {
  FitsImage planes{.cards = {{"OBSRA", 10.0}, {"OBSDEC", -20.0}}};
  planes.add_axis("COMPLEX", 2).add_axis("UU", 11, 0, 6, 50).add_axis("VV", 8, 0, 5, -40);
  planes.add_axis("FREQ", 2, 1e9, 1, 1e6).add_axis("STOKES", 2);
  std::mt19937 random(1);
  for (std::size_t i = 0; i < planes.size(); ++i) planes.values.push_back(random() % 100 - 50.0);
  return planes;
}

UvfitsBuilder small_observation() {
  UvfitsBuilder file{.correlations = {-1, -2}, .channel_count = 3, .band_count = 2};
  file.setups = {{1, {0, 2e7}, {1e6, -1e6}, {1, -1}}};
  std::mt19937 random(2);
  const auto number = [&] { return static_cast<int>(random() % 257) / 128.0 - 1; };
  for (int i = 0; i < 60; ++i) {
    UvRow& row =
        file.rows.emplace_back(UvRow{number() * 0x1p-22, number() * 0x1p-22, number() * 0x1p-22});
    row.days = std::floor(i / 20.0) * 0.125;
    row.antenna1 = 1 + i % 3;
    row.antenna2 = 4 + i % 2;
    for (int sample = 0; sample < 12; ++sample)
      row.samples.push_back({{number(), number()}, 1.0 + i % 2});
  }
  return file;
}

std::vector<Term> stokes_i_terms(const UvfitsBuilder& file,
                                 const std::function<bool(const UvRow&)>& keep) {
  std::vector<Term> terms;
  for (const UvRow& row : file.rows) {
    const UvSetup& setup = file.setups.at(row.setup - 1);
    for (int i = 0; i < 6 && keep(row); ++i) {
      const double hz =
          file.frequency_hz + setup.offsets_hz[i / 3] + i % 3 * setup.widths_hz[i / 3];
      terms.push_back({row.u_s * hz, row.v_s * hz, row.w_s * hz,
                       (row.samples[2 * i].value + row.samples[2 * i + 1].value) / 2.0,
                       row.samples[2 * i].weight});
    }
  }
  return terms;
}

TEST_P(CommandLine, ImagesPlanesInEveryFormAlike) {
  const FitsImage planes = small_planes();
  const std::map<std::string, FitsForm> forms{
      {"plain", {}},
      {"[1] !é (x)", {.bitpix = -64}},
      {"bytes", {.bitpix = 8, .zero = -60}},
      {"scaled", {.bitpix = 16, .scale = 0.25, .gzip = true}},
      {"extension", {.bitpix = 64, .extension = true}},
      {"tiled", {.bitpix = 32, .tile = {2, 11, 3, 1, 1}}}};
  for (const auto& [name, form] : forms) {
    save_fits(folder / "saved", planes, form);
    fs::rename(folder / "saved", folder / (name + ".fits"));
  }
  const Outcome outcome = image({"."});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const auto& [name, form] : forms) {
    fs::rename(folder / "out" / (name + "-dirty.fits"), folder / "image");
    const FitsImage cube = read_fits(folder / "image");
    ASSERT_THAT(cube.axes, ElementsAre(11, 8, 2, 2));
    for (int plane = 0; plane < 4; ++plane) {
      std::vector<Term> terms;
      for (int cell = 0; cell < 88; ++cell) {
        const double* value = &planes.values[2 * (88 * plane + cell)];
        const int row = cell / 11;
        terms.push_back({(cell % 11 - 5) * 50.0, (row - 4) * -40.0, 0, {value[0], value[1]}});
      }
      EXPECT_LT(relative_error(plane_of(cube, plane), terms, grid_of(cube)), 2e-6) << name;
    }
  }
}

TEST_P(CommandLine, ImagesVisibilitiesInEveryFormAlike) {
  std::map<std::string, UvfitsBuilder> forms;
  const auto add = [&](const std::string& name) -> UvfitsBuilder& {
    return forms[name] = small_observation();
  };
  add("plain");
  add("double").bitpix = -64;
  add("integer").bitpix = 32;
  add("gzip").gzip = true;
  add("split").uvw_terms = 2;
  add("table").form = UvForm::table;
  add("compressed").form = UvForm::compressed_table;
  add("antennas").antennas = UvAntennas::separate;
  add("large").antennas = UvAntennas::large_baseline;
  add("reordered").axes = {"COMPLEX", "FREQ", "IF", "STOKES", "RA", "DEC"};
  for (const auto& [name, file] : forms) file.save(folder / (name + ".uvfits"));
  const Outcome outcome = image({"."});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<Term> terms =
      stokes_i_terms(small_observation(), [](const UvRow&) { return true; });
  for (const auto& [name, file] : forms)
    EXPECT_LT(error_of(name + "-dirty.fits", terms), 1e-4) << name;
}

TEST_P(CommandLine, KeepsSourcesApartAndHonoursSetUpsAndFlags) {
  UvfitsBuilder file = small_observation();
  file.sources = {{1, "3C 48", 24, 33}, {2, "../up", 200, -5}, {3, "unseen", 0, 0}};
  file.setups.push_back({2, {5e7, 9e7}, {2e6, 2e6}, {1, 1}});
  file.antenna_table_date = "2023-02-25";
  file.flag_tables = {{{.antennas = {2, 0}, .days = {0.1, 0.125}}}};
  for (int i = 0; i < 60; ++i) {
    file.rows[i].source = 1 + i / 7 % 2;
    file.rows[i].setup = 1 + i / 4 % 2;
  }
  file.save(folder / "two.uvfits");
  ASSERT_EQ(image({"two.uvfits"}).status, 0);
  ASSERT_THAT(outputs(), ElementsAre("two-.._up-dirty.fits", "two-3C_48-dirty.fits"));
  for (const auto& [source, name] :
       {std::pair{1, "two-3C_48-dirty.fits"}, {2, "two-.._up-dirty.fits"}}) {
    const auto keep = [id = source](const UvRow& row) {
      return row.source == id && !(row.antenna1 == 2 && row.days == 0.125);
    };
    EXPECT_LT(error_of(name, stokes_i_terms(file, keep)), 1e-4);
    EXPECT_EQ(read_fits(folder / "out" / name).number("CRVAL1"), file.sources[source - 1].ra_deg);
  }
  fs::remove_all(folder / "out");
  EXPECT_EQ(image({"--field", "3c 48", "two.uvfits"}).status, 0);
  EXPECT_THAT(outputs(), ElementsAre("two-3C_48-dirty.fits"));
  EXPECT_THAT(image({"two.uvfits", "--field", "M87"}).err, HasSubstr("has 3C 48 (1), ../up (2)"));
}

TEST_P(CommandLine, NamesEachBadInputAndImagesTheRest) {
  save_fits(folder / "good.fits", small_planes());
  save_fits(folder / "sky.fits", FitsImage{}.add_axis("RA---SIN", 8).add_axis("DEC--SIN", 8));
  save(folder / "cut.fits", contents_of(folder / "good.fits").substr(0, 3000));
  save(folder / "empty.fits", "");
  save(folder / "text.fits", "hello");
  const Outcome outcome =
      image({"cut.fits", "empty.fits", "good.fits", "missing.fits", "sky.fits", "text.fits"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cut.fits: the file is truncated"),
                                 HasSubstr("empty.fits: the file is empty"),
                                 HasSubstr("missing.fits: cannot open"),
                                 testing::ContainsRegex("sky.fits: .*sky image"),
                                 HasSubstr("text.fits: not a FITS file")));
  EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 5);
  EXPECT_THAT(outputs(), ElementsAre("good-dirty.fits"));
}

TEST_P(CommandLine, NeverLosesAFile) {
  fs::create_directories(folder / "other");
  save_fits(folder / "a.fits", small_planes());
  save_fits(folder / "other/a.fits", small_planes());
  EXPECT_EQ(image({"a.fits", "other"}).status, 2);
  EXPECT_EQ(image({"a.fits", "--trace", "a.fits", "--overwrite"}).status, 2);
  EXPECT_THAT(outputs(), IsEmpty());
  fs::create_directories(folder / "out");
  save(folder / "out/a-dirty.fits", "precious");
  EXPECT_THAT(image({"a.fits"}).err, HasSubstr("--overwrite"));
  EXPECT_EQ(contents_of(folder / "out/a-dirty.fits"), "precious");
  EXPECT_EQ(image({"a.fits", "--overwrite"}).status, 0);
  EXPECT_EQ(read_fits(folder / "out/a-dirty.fits").axes[0], 11);
}

TEST_P(CommandLine, ImagesASimulatedSourceAtItsFluxAndReportsEveryStage) {
  ASSERT_EQ(
      uvflow({"simulate", "p.fits", "--planes", "--weights", "--sources", "1", "--size", "60x45"})
          .status,
      0);
  ASSERT_EQ(
      uvflow({"simulate", "v.uvfits", "--sky", "points", "--sources", "1", "--size", "64"}).status,
      0);
  const Outcome outcome = image({"p.fits", "v.uvfits", "--psf", "--preview", "--report",
                                 "out/r.json", "--report", "out/r.html", "--trace", "out/t.json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outputs().size(), 11);
  const std::vector<float> stokes_i = plane_of(read_fits(folder / "out/p-dirty.fits"), 0);
  EXPECT_NEAR(*std::max_element(stokes_i.begin(), stokes_i.end()), 1, 1e-5);
  EXPECT_GT(read_fits(folder / "out/v-dirty.fits").number("BMAJ"), 0);
  for (const std::string stage :
       {"read", "upload", "decode", "grid", "aggregate", "fft", "shift", "download", "write"}) {
    EXPECT_THAT(outcome.out, HasSubstr("  " + stage + " "));
    for (const char* file : {"out/r.json", "out/t.json"})
      EXPECT_THAT(contents_of(folder / file), HasSubstr('"' + stage + '"'));
  }
  EXPECT_THAT(uvflow({"info", "p.fits", "v.uvfits"}).out,
              AllOf(HasSubstr("60 x 45"), HasSubstr("--scale")));
}

TEST_P(CommandLine, WritesCubesThatPassFitsverify) {
  if (spawn("fitsverify", {}).status == 127) GTEST_SKIP() << "fitsverify is not installed";
  small_observation().save(folder / "v.uvfits");
  save_fits(folder / "p.fits", small_planes());
  ASSERT_EQ(
      image({"v.uvfits", "--psf", "--channels-out", "all", "--intervals-out", "3", "--pol", "IV"})
          .status,
      0);
  ASSERT_EQ(image({"p.fits"}).status, 0);
  EXPECT_THAT(read_fits(folder / "out/v-dirty.fits").axes,
              ElementsAre(testing::_, testing::_, 6, 2, 3));
  for (const std::string& name : outputs()) {
    EXPECT_THAT(spawn("fitsverify", {"out/" + name}).out, HasSubstr("0 warning(s) and 0 error(s)"));
  }
}

TEST_P(CommandLine, ExplainsWhatItCannotDo) {
  save_fits(folder / "a.fits", small_planes());
  EXPECT_THAT(uvflow({"--version"}).out, testing::StartsWith("uvflow 0."));
  EXPECT_THAT(uvflow({"image", "--help"}).out, HasSubstr("--epsilon"));
  const Outcome bare = image({"a.fits", "--scale", "2"});
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.err, AllOf(HasSubstr("--scale"), HasSubstr("1.5asec")));
  const Outcome absent = uvflow({"image", "a.fits", "-o", "out", "--device", "cuda:999"});
  EXPECT_EQ(absent.status, 3);
  EXPECT_THAT(absent.err, HasSubstr("CUDA is unusable: "));
  EXPECT_THAT(outputs(), IsEmpty());
}

UVFLOW_ON_EACH_BACKEND(CommandLine);

TEST(Arguments, AQuietRunTimesTheDeviceOnlyForAReport) {
  const auto times_device = [](std::vector<const char*> words) {
    words.insert(words.begin(), {"uvflow", "image", "in", "-o", "out"});
    return std::get<ImageCommand>(parse_arguments(words.size(), words.data()))
        .pipeline.times_device;
  };
  EXPECT_TRUE(times_device({}));
  EXPECT_FALSE(times_device({"-q"}));
  EXPECT_TRUE(times_device({"-q", "--report", "r.json"}));
  EXPECT_TRUE(times_device({"-q", "--trace", "t.json"}));
}

}  // namespace
}  // namespace uvflow::test
