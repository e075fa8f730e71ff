#include <gtest/gtest.h>

#include "io/batch/ledger.hpp"
#include "io/batch/output_names.hpp"
#include "kernels/error.hpp"
#include "tests/support/fits_builder.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// Runs in a scratch folder, so that names are relative as a user's are.
class Batch : public testing::Test {
 protected:
  Batch() {
    fs::current_path(folder.path());
    fs::create_directory("in");
  }
  ~Batch() override { fs::current_path(original); }

  static void save_image(const fs::path& path, Cards cards = {}, const FitsForm& form = {}) {
    save_fits(path, {.axes = {2, 2}, .cards = std::move(cards)}, form);
  }
  static void save_pair(const std::string& name, double iterations = 0) {
    for (const char* half : {"-real.fits", "-imag.fits"}) {
      save_image(name + half, {{"CTYPE1", "U---WAV"}, {"WSCNITER", iterations}});
    }
  }
  // Each entry as "path > stem" or "path: error".
  static Names listed(const Names& arguments, bool with_psf = false) {
    Names entries;
    for (const BatchInput& input : list_inputs(arguments, with_psf)) {
      entries.push_back(input.path.string() +
                        (input.error.empty() ? " > " + input.stem : ": " + input.error));
    }
    return entries;
  }

  fs::path original = fs::current_path();
  ScratchFolder folder;
};

TEST_F(Batch, StemsDropOnlyKnownSuffixes) {
  const std::map<std::string, std::string> stems{
      {"a.b.FITS.GZ", "a.b"},    {"c.uvfits", "c"},
      {"d.fits.fz", "d"},        {"e.1.4GHz", "e.1.4GHz"},
      {"f.fits.fits", "f.fits"}, {"g.UVP", "g"},
      {"@h.fits", "@h"},         {"i-uv-real.fits", "i-uv-real"}};
  for (const auto& [name, stem] : stems) {
    save_image(name);
    EXPECT_EQ(list_inputs(Names{name}, false).at(0).stem, stem);
  }
}

TEST_F(Batch, FolderGivesItsFitsFilesInOrder) {
  save_image("in/b.dat");
  save_image("in/a", {}, {.gzip = true});
  save("in/broken.fits", "");
  save_image("in/simulated.fits", {{"UVFLOWFV", 1.}, {"CTYPE1", "COMPLEX"}});
  save_image("in/.hidden.fits");
  save_image("in/own.fits", {{"UVFLOWFV", 1.}});
  save_image("in/own.fits.fz", {{"UVFLOWFV", 1.}}, {.tile = {2}});
  save("in/notes.txt", "SIMPLE notes");
  fs::create_directory("in/deeper.fits");
  mkfifo("in/pipe", 0600);
  EXPECT_EQ(listed({"in"}), (Names{"in/a > a", "in/b.dat > b.dat", "in/broken.fits > broken",
                                   "in/simulated.fits > simulated"}));
}

TEST_F(Batch, WscleanImagesAreSkippedOnlyBesidePairs) {
  save_image("in/a-dirty.fits", {{"ORIGIN", "WSClean"}, {"CTYPE1", "RA---SIN"}});
  EXPECT_EQ(listed({"in"}), Names{"in/a-dirty.fits > a-dirty"});
  save_pair("in/a-uv");
  EXPECT_EQ(listed({"in"}), Names{"in/a-uv-real.fits > a"});
}

TEST_F(Batch, EachInputIsListedOnce) {
  save_image("in/a.fits");
  save_pair("p-uv");
  fs::create_symlink("in/a.fits", "link.fits");
  EXPECT_EQ(listed({"in/a.fits", "p-uv-imag.fits", "./in", "p-uv-real.fits", "link.fits"}),
            (Names{"in/a.fits > a", "p-uv-real.fits > p", "link.fits > link"}));
}

TEST_F(Batch, PsfPairJoinsWhenAsked) {
  save_pair("p-uv");
  EXPECT_FALSE(has_psf_pair("p-uv-real.fits"));
  save_pair("p-uvpsf");
  EXPECT_TRUE(has_psf_pair("p-uv-imag.fits"));
  EXPECT_EQ(listed({"p-uv-real.fits"}).size(), 1U);
  const Names both{"p-uv-real.fits > p", "p-uvpsf-real.fits > p"};
  EXPECT_EQ(listed({"p-uv-real.fits"}, true), both);
  EXPECT_EQ(listed({"p-uv-imag.fits", "p-uvpsf-imag.fits"}, true), both);
}

TEST_F(Batch, SharedOutputNamesAreRefused) {
  for (const char* name : {"a.fits", "in/a.uvfits", "c.fits"}) save_image(name);
  save_pair("a-uv");
  save_pair("a-uvpsf");
  save_pair("c-uv", 100);
  EXPECT_THROW(listed({"a.fits", "in"}), Error);
  EXPECT_THROW(listed({"a.fits", "a-uv-imag.fits"}), Error);
  EXPECT_THROW(listed({"a.fits", "a-uvpsf-real.fits"}, true), Error);
  EXPECT_EQ(listed({"a.fits", "a-uvpsf-real.fits", "c.fits", "c-uv-real.fits"}).size(), 4U);
}

TEST_F(Batch, ListsAreReadAsEditorsSaveThem) {
  for (const char* name : {"a b.fits", "#é.fits", "in/c.fits"}) save_image(name);
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char* line : {"  a b.fits\t", "", " # note", "\"#é.fits\""}) text += line + end;
    save("in/list", text + "'in'");
    EXPECT_EQ(listed({"@in/list"}), (Names{"a b.fits > a b", "#é.fits > #é", "in/c.fits > c"}));
  }
}

TEST_F(Batch, AFaultStaysWithItsArgument) {
  save_image("a.fits");
  save("wide", std::string{'\xFF', '\xFE', 'a', '\0'});
  save("blank", "# nothing\n");
  EXPECT_EQ(
      listed({"gone/a.fits", "in", "@gone", "@in", "@wide", "@blank", "@a.fits", "a.fits"}),
      (Names{"gone/a.fits: cannot open: No such file or directory",
             "in: the folder holds no FITS files or MeasurementSets to image",
             "@gone: cannot read the list: No such file or directory",
             "@in: cannot read the list: Is a directory",
             "@wide: the list is UTF-16: save it as UTF-8", "@blank: the list names no inputs",
             "@a.fits: this is a FITS file, not a list: drop the @", "a.fits > a"}));
}

TEST_F(Batch, AStoppedShareIsNotHiddenByAFieldThatIsDone) {
  const std::vector<BatchInput> inputs{{"a.fits", "a"}};
  const BatchSettings settings{"out"};
  const BatchObserver observer;
  Ledger ledger(inputs, settings, observer, 2);
  while (ledger.take(0)) continue;
  ledger.conclude({0, 0}, {}, {});
  ledger.conclude({0, 0}, {.result = {.error = std::string(stopped_error)}}, {});
  for (const std::size_t worker : {0, 1}) ledger.retire(worker, {.workers = {{}}});
  EXPECT_EQ(ledger.close().counts, (RunReport::Counts{1, 0, 0, 1}));
}

TEST_F(Batch, AFieldsOutputCannotTakeAnotherInputsName) {
  const std::vector<BatchInput> inputs{{"a.fits", "a"}, {"a-b-c.fits", "a-b-c"}};
  OutputNames names("out", inputs);
  EXPECT_THROW(names.claim("a", "b-c", "dirty.fits", {0, 0}), Error);
  EXPECT_EQ(names.claim("a-b-c", "", "dirty.fits", {1, 0}), "out/a-b-c-dirty.fits");
}

TEST_F(Batch, OutputNamesAreSafeAndClaimedOnce) {
  OutputNames names("out", {});
  EXPECT_EQ(names.claim("a", "", "dirty.fits", {0, 0}), "out/a-dirty.fits");
  EXPECT_EQ(names.claim("a", "../3C 84+x\n", "psf.fits", {0, 1}), "out/a-.._3C_84+x_-psf.fits");
  EXPECT_THROW(names.claim("a", "", "dirty.fits", {1, 0}), Error);
}

TEST_F(Batch, AnInputIsNeverAnOutput) {
  save_image("in/a-dirty.fits");
  fs::create_directory_symlink("in", "out");
  OutputNames names("out", list_inputs(Names{"in"}, false));
  EXPECT_THROW(names.claim("a", "", "dirty.fits", {}), Error);
}

TEST_F(Batch, APairsOtherHalfIsNeverAnOutput) {
  save_pair("p-uv");
  fs::create_hard_link("p-uv-imag.fits", "in/p-dirty.fits");
  OutputNames names("in", list_inputs(Names{"p-uv-real.fits"}, false));
  EXPECT_THROW(names.claim("p", "", "dirty.fits", {}), Error);
  EXPECT_EQ(names.claim("p", "", "psf.png", {}), "in/p-psf.png");
}

}  // namespace
}  // namespace uvflow::test
