#include "tests/io/uvfits/decoded_row.hpp"
#include "tests/io/uvfits/fixture.hpp"
#include "tests/support/raw_fits.hpp"

namespace uvflow::test {
namespace {

using UvfitsRefusals = UvfitsTest;

std::string primary(int axis_count) {
  RawHeader header;
  header.set("SIMPLE", "T");
  header.number("BITPIX", 8);
  header.number("NAXIS", axis_count);
  for (int axis = 1; axis <= axis_count; ++axis) header.number(fmt::format("NAXIS{}", axis), 2);
  return header.bytes();
}

TEST_F(UvfitsRefusals, OtherFitsFilesAreLeftToOtherReaders) {
  EXPECT_FALSE(read_bytes(primary(2) + padded_to_block("1234")));
  EXPECT_FALSE(read_bytes(primary(0) + RawTable("BINTABLE", "CATALOGUE").bytes()));
}

TEST_F(UvfitsRefusals, FitsIdiIsNamed) {
  EXPECT_TRUE(is_refused(primary(0) + RawTable("BINTABLE", "UV_DATA").bytes(), "FITS-IDI"));
}

TEST_F(UvfitsRefusals, BadCardsAreNamed) {
  for (const auto& [cards, cause] : std::vector<std::pair<CardChanges, std::string>>{
           {{{"GCOUNT", "0"}}, "no rows"},
           {{{"GCOUNT", "4000000000"}}, "truncated"},
           {{{"NAXIS4", "4611686018427387904"}}, "truncated"},
           {{{"PTYPE2", "'TAU'"}}, "no VV"},
           {{{"PTYPE1", "'UU---NCP'"}}, "UU---NCP"},
           {{{"PTYPE1", "'UU-L-NCP'"}}, "UU-L-NCP"},
           {{{"PTYPE3", "'DATE'"}, {"PTYPE6", "'DATE'"}}, "DATE is split"},
           {{{"PSCAL1", "'big'"}}, "PSCAL1"},
           {{{"CTYPE2", "'COMPLEX'"}, {"CTYPE3", "'COMPLEX'"}}, "two axes are COMPLEX"},
           {{{"NAXIS2", "1"}}, "COMPLEX axis has length 1"},
           {{{"CTYPE4", "'VELO-LSR'"}}, "VELO axis"},
           {{{"CTYPE6", "'GLON'"}}, "GLON"},
           {{{"CTYPE6", ""}}, "phase centre is unknown"},
           {{{"NAXIS5", "1"}, {"NAXIS6", "2"}}, "several RA or DEC"},
           {{{"CROTA7", "30"}}, "rotated"},
           {{{"CRVAL7", "91"}}, "not on the sky"},
           {{{"CRVAL3", "-7"}}, "-9 on the STOKES axis"},
           {{{"CDELT3", "0"}}, "RR twice"},
           {{{"CRVAL4", "0"}}, "unusable frequency"},
           {{{"PTYPE6", "'SOURCE'"}, {"CRVAL6", "0"}, {"CRVAL7", "0"}}, "no AIPS SU"}}) {
    file.cards = cards;
    EXPECT_TRUE(is_refused(cause)) << cause;
  }
}

TEST_F(UvfitsRefusals, UnknownFrequencies) {
  file.setups.push_back(file.setups[0]);
  EXPECT_TRUE(is_refused("two rows with FRQSEL 1"));
  file.setups = {{1, {0}, {1e6}, {1}}};
  EXPECT_TRUE(is_refused("has 1 IFs, but the rows have 2"));
  file.setups = {};
  EXPECT_TRUE(is_refused("no AIPS FQ"));
  file.band_count = 1;
  file.channel_width_hz = 0;
  EXPECT_TRUE(is_refused("width is zero"));
}

TEST_F(UvfitsRefusals, UnusableSources) {
  file.sources = {{1, "A", 1, 2, {}, 1950}, {2, "B", 3, 4}};
  EXPECT_TRUE(is_refused("mixes equinoxes"));
  file.sources = {{1, "A", 1, 2, {0, -2e9}}};
  EXPECT_TRUE(is_refused("FREQOFF"));
}

TEST_F(UvfitsRefusals, FlagsThatCannotBeHonoured) {
  file.flag_tables = {{{.antennas = {1, 2}, .days = {0.1, 0.2}}}};
  file.cards = {{"DATE-OBS", ""}};
  EXPECT_TRUE(is_refused("reference date"));
  file.cards = {{"DATE-OBS", "'2023-02-27'"}};
  file.antenna_table_date = "2023-02-26";
  EXPECT_TRUE(is_refused("ambiguous"));
  file.date_terms = 0;
  EXPECT_TRUE(is_refused("no DATE"));
  file.antennas = UvAntennas::none;
  EXPECT_TRUE(is_refused("flags antennas"));
}

TEST_F(UvfitsRefusals, ATableIsNeverLostToTruncation) {
  file.flag_tables = {{{}}};
  const std::string whole = file.bytes();
  const std::size_t last_hdu = whole.size() - 2 * 2880;
  for (const std::size_t size : {last_hdu + 3, last_hdu + 1000, last_hdu + 2880, last_hdu + 2890}) {
    EXPECT_TRUE(is_refused(whole.substr(0, size), "truncated")) << size;
  }
  file.form = UvForm::table;
  EXPECT_TRUE(is_refused(file.bytes().substr(0, 2880), "truncated"));
}

TEST_F(UvfitsRefusals, BytesAfterTheLastTableAreNoFault) {
  EXPECT_TRUE(read_bytes(file.bytes() + std::string(5000, '\0')));
}

// Any other exception fails the test: DecodedRow throws one for a field outside its row.
TEST_F(UvfitsRefusals, AChangedNumberGivesAnErrorOrASoundLayout) {
  file.sources = {{1, "A", 1, 2}};
  file.flag_tables = {{{.days = {0.1, 0.2}}}};
  int accepted = 0;
  for (const UvForm form : {UvForm::groups, UvForm::compressed_table}) {
    file.form = form;
    const std::string whole = file.bytes();
    for (std::size_t card = 0; card < whole.size(); card += 80) {
      if (whole.compare(card + 8, 3, "=  ") != 0) continue;
      for (const char* number : {"0", "-1", "1", "7", "2147483648"}) {
        try {
          const auto result =
              read_bytes(std::string(whole).replace(card + 10, 20, fmt::format("{:>20}", number)));
          if (!result) continue;
          const VisibilityInput& input = result->input;
          const DecodedRow row(input, input.row_count - 1);
          const int band = input.layout.band_count - 1,
                    channel = input.layout.channels_per_band - 1;
          static_cast<void>(
              row.value(band, channel, static_cast<int>(input.correlations.size()) - 1));
          ++accepted;
        } catch (const Error& error) {
          EXPECT_STRNE(error.what(), "");
        }
      }
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace uvflow::test
