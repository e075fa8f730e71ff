// Damaged and oversized inputs, each of a kind that once crashed, ran on or misled.

#include <zlib.h>

#include "io/batch/job.hpp"
#include "io/batch/opened_input.hpp"
#include "io/fits/dates.hpp"
#include "tests/io/batch/running.hpp"
#include "tests/support/raw_fits.hpp"

namespace uvflow::test {
namespace {

class Limits : public testing::Test {
 protected:
  OpenedInput open() { return open_for_imaging(path, {}, pool); }
  std::string refusal() {
    return error_of([&] { open(); });
  }

  void change_card(std::string bytes, const std::string& key, const std::string& value) const {
    const std::string start = fmt::format("{:<8}=", key);
    save(path,
         bytes.replace(bytes.rfind(start), 80, fmt::format("{} {:>20}{:50}", start, value, "")));
  }

  void save_gzipped(const std::string& start, const std::string& filler = "",
                    int repeats = 0) const {
    gzFile stream = gzopen(path.c_str(), "wb1");
    gzwrite(stream, start.data(), start.size());
    for (int i = 0; i < repeats; ++i) gzwrite(stream, filler.data(), filler.size());
    gzclose(stream);
  }

  static std::string header(const std::string& first_key, const std::string& first_value,
                            double bytes = 0) {
    RawHeader cards;
    cards.set(first_key, first_value);
    cards.number("BITPIX", 8);
    cards.number("NAXIS", 1);
    cards.number("NAXIS1", bytes);
    cards.number("PCOUNT", 0);
    cards.number("GCOUNT", 1);
    return cards.bytes();
  }

  ScratchFolder folder;
  fs::path path = folder / "input";
  ThreadPool pool{1};
};

TEST_F(Limits, DamagedTilingIsRefusedBeforeCfitsioDividesByIt) {
  save_fits(path, weighted_planes(1), {.bitpix = 32, .tile = {3, 16, 4, 1, 1}});
  const std::string sound = contents_of(path);
  for (const char* key : {"ZTILE1", "ZTILE3", "ZNAXIS1", "ZNAXIS2"}) {
    for (const char* value : {"0", "-1", "0.5", "4294967296"}) {
      change_card(sound, key, value);
      EXPECT_TRUE(says(refusal(), key));
    }
  }
  std::string rice = sound;
  rice.replace(rice.find("ZCMPTYPE="), 80, fmt::format("{:<80}", "ZCMPTYPE= 'RICE_1'"));
  save(path, rice.replace(rice.find("OBSRA   ="), 80, fmt::format("{:<80}", "ZVAL1   = 0")));
  EXPECT_TRUE(says(refusal(), "ZVAL1"));
}

TEST_F(Limits, ATableWithoutARowLengthIsRefused) {
  for (const char* value : {"-1", "1E30", "T", ""}) {
    change_card(two_band_observation().bytes(), "NAXIS1", value);
    EXPECT_TRUE(says(refusal(), "damaged: NAXIS1"));
  }
}

TEST_F(Limits, AHeaderWithoutEndIsRefused) {
  save(path, header("SIMPLE", "T").substr(0, 240));
  fs::resize_file(path, std::uint64_t{1} << 36);
  EXPECT_TRUE(says(refusal(), "limit of 360000 cards"));
}

TEST_F(Limits, TooManyHdusAreRefused) {
  save_gzipped(header("SIMPLE", "T"), header("XTENSION", "'IMAGE'"), 10000);
  EXPECT_TRUE(says(refusal(), "limit of 10000 HDUs"));
}

TEST_F(Limits, AnAbsurdNumberOfColumnsIsRefusedBeforeCfitsioMakesRoomForThem) {
  for (const char* count : {"1000", "100000000", "2147483648", "-1", "1D8"}) {
    change_card(two_band_observation().bytes(), "TFIELDS", count);
    EXPECT_TRUE(says(refusal(), "TFIELDS")) << count;
  }
  for (const std::string key : {"BITPIX", "NAXIS", "NAXIS2", "PCOUNT", "GCOUNT"}) {
    change_card(two_band_observation().bytes(), key, "(1");
    EXPECT_TRUE(says(refusal(), "damaged: " + key));
  }
  // Without its end a header cannot be checked, so CFITSIO must not be shown its start.
  std::string endless = contents_of(path);
  save(path, endless.replace(endless.rfind("END     "), 3, "   "));
  EXPECT_TRUE(says(refusal(), "truncated within a header"));
}

TEST_F(Limits, GzipIsRefusedBeforeItFillsTheDisk) {
  save_gzipped(header("SIMPLE", "T", 2e12));
  EXPECT_TRUE(says(refusal(), "the limit is 1024 GiB"));
  save_gzipped(header("SIMPLE", "T"), std::string(1 << 20, '\0'), 70);
  EXPECT_TRUE(says(refusal(), "after the last HDU"));
}

TEST_F(Limits, GzipMayHaveManyMembersButMustBeWhole) {
  std::string plain = header("SIMPLE", "T", 2880 * 400);
  std::mt19937 random(1);
  while (plain.size() < 2880 * 401) plain += static_cast<char>(random());
  std::string packed;
  for (std::size_t first = 0; first < plain.size(); first += 50'021) {
    save_gzipped(plain.substr(first, 50'021));
    packed += contents_of(path);
  }
  const auto inflated = [&](const std::string& bytes) {
    save(path, bytes);
    std::string found(plain.size(), ' ');
    const std::string error = error_of(
        [&] { open_input(path, [] {})->read(0, std::as_writable_bytes(std::span(found))); });
    return error.empty() && found == plain ? "whole" : error;
  };
  EXPECT_EQ(inflated(packed), "whole");
  EXPECT_EQ(inflated(packed + std::string(999, '\0')), "whole");
  for (const std::size_t cut : {1, 5, 9, 3000}) {
    EXPECT_TRUE(says(inflated(packed.substr(0, packed.size() - cut)), "truncated")) << cut;
  }
  EXPECT_TRUE(says(inflated(packed.substr(0, 3)), "truncated"));
  packed[packed.size() / 2] ^= 1;
  EXPECT_TRUE(says(inflated(packed), "damaged"));
}

TEST_F(Limits, TwoDigitYearsRunFrom1950) {
  for (const auto& [written, meant] :
       {std::pair{"25/02/23", "2023-02-25"}, {"25/02/87", "1987-02-25"}}) {
    FitsImage planes = weighted_planes(1);
    planes.cards["DATE-OBS"] = written;
    fs::remove(path);
    save_fits(path, planes);
    EXPECT_EQ(open().planes->observation.date, meant);
    EXPECT_EQ(mjd_of_date(written), mjd_of_date(meant));
  }
}

}  // namespace
}  // namespace uvflow::test
