#include "io/batch/resume.hpp"

#include "io/fits/fits_reader.hpp"
#include "tests/io/batch/running.hpp"

namespace uvflow::test {
namespace {

class Resume : public RunningBatches {
 protected:
  Resume() { settings.options.resume = settings.image.psf = true; }
};

TEST_P(Resume, EveryHduHasChecksumsThatCfitsioAccepts) {
  two_band_observation().save(in / "v.uvfits");
  settings.image.width = settings.image.height = 384;
  settings.image.channels_out = one_plane_each;
  ASSERT_EQ(endings(run()), "o");
  FitsReader fits(open_input(out / "v-dirty.fits"));
  for (int hdu = 1; hdu <= 3; ++hdu) {
    ASSERT_TRUE(fits.move_to(hdu));
    int data = 0, whole = 0, status = 0;
    fits_verify_chksum(fits.handle(), &data, &whole, &status);
    EXPECT_EQ(std::tuple(data, whole, status), std::tuple(1, 1, 0)) << hdu;
  }
  EXPECT_EQ(endings(run()), "s");
  // Without its last table it is still a valid FITS file.
  LONGLONG start = 0;
  int status = 0;
  fits_get_hduaddrll(fits.handle(), &start, nullptr, nullptr, &status);
  fs::resize_file(out / "v-dirty.fits", start);
  EXPECT_EQ(endings(run()), "o");
}

TEST_P(Resume, RedoesJustWhatIsMissingDamagedOrStale) {
  save_inputs(8);
  ASSERT_EQ(endings(run()), "oooooooo");
  fs::remove(out / "1-psf.fits");
  fs::resize_file(out / "2-dirty.fits", 3 * 2880);
  fs::resize_file(out / "3-dirty.fits", 0);
  std::string flipped = contents_of(out / "4-psf.fits");
  flipped.at(9000) ^= 1;
  save(out / "4-psf.fits", flipped);
  fs::copy_file(out / "0-dirty.fits", out / "5-dirty.fits", fs::copy_options::overwrite_existing);
  const auto saved_at = fs::last_write_time(in / "6.fits");
  save_fits(folder / "other", weighted_planes(99));
  fs::rename(folder / "other", in / "6.fits");
  fs::last_write_time(in / "6.fits", saved_at);
  EXPECT_EQ(endings(run()), "soooooos");
  expect_right_outputs();
  settings.image.pols = {Pol::Q};
  EXPECT_EQ(endings(run()), "oooooooo");
}

TEST(Fingerprint, ChangesWithEverySetting) {
  const std::vector<ImageSettings> all{{},
                                       {.pols = {Pol::I}},
                                       {.psf = true},
                                       {.clean = CleanSettings{}},
                                       {.clean = CleanSettings{.gain = 0.2}},
                                       {.width = 8},
                                       {.height = 8},
                                       {.pixel_rad = 1e-9},
                                       {.epsilon = 1.0000001e-4},
                                       {.corrects_w = false},
                                       {.max_w_wavelengths = 1},
                                       {.weighting = {Weighting::Scheme::briggs}},
                                       {.weighting = {Weighting::Scheme::briggs, 1}},
                                       {.taper_rad = 1e-9},
                                       {.uv_wavelengths = {1}},
                                       {.uv_metres = {1}},
                                       {.channels = {{0, 1}}},
                                       {.times = {{0, 1}}},
                                       {.channels_out = 2},
                                       {.intervals_out = 2}};
  std::set<std::string> seen;
  for (const ImageSettings& settings : all) seen.insert(fingerprint_of("", "", settings));
  EXPECT_EQ(seen.size(), all.size());
}

TEST(Stamp, CoversCompanionsAndFolders) {
  const ScratchFolder folder;
  fs::create_directories(folder / "set/table");
  for (const char* name : {"set/table/data", "half"}) save(folder / name, "old");
  const BatchInput input{.path = folder / "set", .companions = {folder / "half"}};
  for (const char* name : {"set/table/data", "half"}) {
    const std::string before = stamp_of(input);
    save(folder / name, "new");
    EXPECT_NE(stamp_of(input), before) << name;
  }
}

TEST_P(Resume, KeepsAFileThatAnotherProgramWrote) {
  save_inputs(1);
  fs::create_directory(out);
  save(out / "0-psf.fits", "precious");
  EXPECT_TRUE(says(run().inputs.at(0).result.error, "--overwrite"));
  EXPECT_EQ(contents_of(out / "0-psf.fits"), "precious");
  settings.options.overwrite = true;
  EXPECT_EQ(endings(run()), "o");
  EXPECT_EQ(endings(run()), "s");
}

TEST_P(Resume, ReplacesOnlyItsOwnPreviewsAndReports) {
  save_inputs(1);
  settings.options.previews = true;
  settings.options.reports = {{folder / "run.json", folder / "run.html"}, folder / "trace"};
  EXPECT_EQ(endings(run()), "o");
  EXPECT_EQ(endings(run()), "s");
  save(out / "0-psf.png", "precious");
  EXPECT_EQ(endings(run()), "f");
  EXPECT_EQ(contents_of(out / "0-psf.png"), "precious");
  for (const char* name : {"run.json", "run.html", "trace"}) {
    save(folder / name, "precious");
    EXPECT_THROW(run(), Error);
    EXPECT_EQ(contents_of(folder / name), "precious");
    fs::remove(folder / name);
  }
  settings.options.overwrite = true;
  for (const fs::path& unusable : {in, out / "0-dirty.fits", folder / std::string(300, 'a')}) {
    settings.options.reports.trace = unusable;
    EXPECT_THROW(run(), Error);
  }
  settings.options.reports.trace = folder / "new";
  settings.folder = folder / "new/images";
  EXPECT_THROW(run(), Error);
}

TEST_P(Resume, ClearsLeftoversButNotALiveRunsFiles) {
  save_inputs(1);
  fs::create_directory(out);
  save(out / ".uvflow-0123456789abcdef.partial", "half");
  OutputFile live(out / "live", Existing::keep);
  run();
  live.publish();
  EXPECT_EQ(names_in(out), (std::set<std::string>{"0-dirty.fits", "0-psf.fits", "live"}));
}

UVFLOW_ON_EACH_BACKEND(Resume);

}  // namespace
}  // namespace uvflow::test
