#include "tests/io/uvfits/decoded_row.hpp"
#include "tests/io/uvfits/fixture.hpp"

namespace uvflow::test {
namespace {

class UvfitsRows : public UvfitsTest {
 protected:
  // The tolerances are relative to the largest value of each kind.
  void expect_rows(double sample_tolerance = 1e-7, double parameter_tolerance = 1e-7) {
    const VisibilityInput input = read().input;
    const RowLayout& layout = input.layout;
    ASSERT_EQ(input.row_count, file.rows.size());
    ASSERT_EQ(layout.band_count, file.band_count);
    ASSERT_EQ(layout.channels_per_band, file.channel_count);
    for (std::size_t index = 0; index < input.row_count; ++index) {
      const DecodedRow row(input, index);
      const UvRow& saved = file.rows[index];
      EXPECT_NEAR(row[layout.u_s], saved.u_s, 1e-5 * parameter_tolerance);
      EXPECT_NEAR(row[layout.v_s], saved.v_s, 1e-5 * parameter_tolerance);
      EXPECT_NEAR(row[layout.w_s], saved.w_s, 1e-6 * parameter_tolerance);
      EXPECT_NEAR(row[layout.time_jd] - file.reference_jd, saved.days, 1e-9 + parameter_tolerance);
      for (int n = 0; n < 12 * file.band_count; ++n) {
        const UvSample& sample = saved.samples[n];
        EXPECT_LE(std::abs(row.value(n / 12, n / 4 % 3, n % 4) - sample.value), sample_tolerance);
        EXPECT_NEAR(row.weight(n / 12, n / 4 % 3, n % 4), file.weights ? sample.weight : 1,
                    sample_tolerance);
      }
    }
  }
};

TEST_F(UvfitsRows, ComeBackFromEveryBitpix) {
  file.antennas = UvAntennas::separate;
  for (const auto& [bitpix, tolerance] : std::map<int, double>{
           {8, 1e-2}, {16, 3e-5}, {32, 1e-9}, {64, 1e-13}, {-32, 1e-7}, {-64, 1e-15}}) {
    SCOPED_TRACE(bitpix);
    file.bitpix = bitpix;
    expect_rows(tolerance, tolerance);
  }
}

TEST_F(UvfitsRows, ComeBackFromEveryFormAndAxisOrder) {
  file.uvw_in_wavelengths = true;
  std::vector<std::string> order{"COMPLEX", "FREQ", "IF", "STOKES"};
  do {
    file.axes = {order[0], order[1], "DEC", order[2], order[3], "RA"};
    for (const UvForm form : {UvForm::groups, UvForm::table, UvForm::compressed_table}) {
      file.form = form;
      expect_rows(form == UvForm::compressed_table ? 3e-5 : 1e-7);
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(UvfitsRows, ComeBackGzippedWithOldTablesAndNoWeights) {
  file.gzip = true;
  file.table_kind = "A3DTABLE";
  file.weights = false;
  expect_rows();
}

TEST_F(UvfitsRows, SumSplitCoordinates) {
  file.uvw_terms = 2;
  expect_rows(1e-7, 1e-13);
  file.cards = {{"PTYPE2", "'_UU'"}, {"PTYPE8", "'_DATE'"}};
  expect_rows(1e-7, 1e-13);
}

TEST_F(UvfitsRows, NamesMayHaveAnyCaseAndSuffix) {
  file.cards = {{"PTYPE4", "'date'"}, {"CTYPE4", "'Freq-LSR'"}, {"CTYPE6", "'RA---SIN'"}};
  for (const char* suffix : {"", "--", "---sin"}) {
    file.uvw_suffix = suffix;
    expect_rows();
  }
}

TEST_F(UvfitsRows, TheBandAxisMayBeUnnamedOrAbsent) {
  file.cards = {{"CTYPE5", ""}};
  expect_rows();
  file.cards = {};
  file.axes = {"COMPLEX", "STOKES", "FREQ", "RA", "DEC"};
  file.band_count = 1;
  file.setups = {};
  expect_rows();
}

TEST_F(UvfitsRows, WavelengthsBecomeSecondsOnce) {
  file.uvw_in_wavelengths = true;
  for (const char* suffix : {"-L", "-L-SIN"}) {
    file.uvw_suffix = suffix;
    file.cards = {};
    expect_rows();
    file.cards = {{"PSCAL1", "1"}, {"PSCAL2", "1"}, {"PSCAL3", ""}};
    expect_rows();
  }
}

TEST_F(UvfitsRows, BlanksAreNotNumbers) {
  file.rows[2].samples[5].value = {NAN, NAN};
  file.bitpix = 16;
  for (const UvForm form : {UvForm::groups, UvForm::compressed_table}) {
    file.form = form;
    const VisibilityInput input = read().input;
    EXPECT_TRUE(std::isnan(DecodedRow(input, 2).value(0, 1, 1).real()));
    EXPECT_FALSE(std::isnan(DecodedRow(input, 2).value(0, 1, 2).real()));
  }
}

TEST_F(UvfitsRows, CardsThatMeanNothingAreIgnored) {
  file.cards = {{"BLANK", "'none'"}, {"PTYPE6", "'SCALE'"}, {"COMMENT1", "'unclosed"}};
  expect_rows();
}

TEST_F(UvfitsRows, CarryTheirIdentifiers) {
  file.sources = {{4, "A", 1, 2}};
  file.setups.push_back({7, {0, 1e7}, {1e6, 1e6}, {1, 1}});
  file.rows[1] = {0, 0, 0, 0, 300, 9, 2, 4, 7, file.rows[1].samples};
  file.antennas = UvAntennas::separate;
  VisibilityInput input = read().input;
  const RowLayout& layout = input.layout;
  const DecodedRow row(input, 1);
  EXPECT_EQ((std::vector{row[layout.antenna1], row[layout.antenna2], row[layout.subarray],
                         row[layout.source], row[layout.setup]}),
            (std::vector<double>{300, 9, 2, 4, 7}));
  file.antennas = UvAntennas::large_baseline;
  input = read().input;
  EXPECT_EQ(DecodedRow(input, 1)[layout.baseline], 2048 * 300 + 9 + 65536);
}

TEST_F(UvfitsRows, NeedOnlyUAndV) {
  file.date_terms = 0;
  file.antennas = UvAntennas::none;
  file.cards = {{"PTYPE3", "'HA'"}};
  const VisibilityFile result = read();
  const RowLayout& layout = result.input.layout;
  EXPECT_FALSE(layout.w_s.present() || layout.time_jd.present() || layout.baseline.present());
  EXPECT_EQ(result.notes.size(), 2);
}

TEST_F(UvfitsRows, NameTheirCorrelations) {
  file.cards = {{"CRVAL3", "-6"}, {"CRPIX3", "2"}, {"POLCONV", "'sum'"}};
  const VisibilityInput input = read().input;
  EXPECT_EQ(names_of(input.correlations), "XX, YY, XY, YX");
  EXPECT_EQ(input.convention, StokesConvention::sum);
}

}  // namespace
}  // namespace uvflow::test
