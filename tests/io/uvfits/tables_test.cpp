#include "tests/io/uvfits/decoded_row.hpp"
#include "tests/io/uvfits/fixture.hpp"

namespace uvflow::test {
namespace {

using UvfitsFrequencies = UvfitsTest;
using UvfitsFields = UvfitsTest;
using UvfitsFlags = UvfitsTest;
using Numbers = std::vector<double>;

Numbers megahertz(const FrequencySetup& setup) {
  Numbers values;
  for (const Channel& channel : setup.channels) values.push_back(channel.frequency_hz / 1e6);
  return values;
}

TEST_F(UvfitsFrequencies, ComeFromTheAxisWithoutATable) {
  file.band_count = 1;
  file.setups = {};
  file.channel_width_hz = -2e6;
  file.cards = {{"CRPIX4", "2"}};
  const FrequencySetup setup = read().input.setups.at(0);
  EXPECT_EQ(megahertz(setup), (Numbers{1402, 1400, 1398}));
  EXPECT_EQ(setup.channels[0].width_hz, 2e6);
}

TEST_F(UvfitsFrequencies, FallIfEitherWidthOrSidebandIsNegative) {
  file.setups = {{3, {0, -5e7}, {2e6, 2e6}, {0, -1}}, {5, {0, 5e7}, {-2e6, -2e6}, {1, -1}}};
  const std::vector<FrequencySetup> setups = read().input.setups;
  ASSERT_EQ(setups.size(), 2);
  EXPECT_EQ(setups[1].id, 5);
  EXPECT_EQ(megahertz(setups[0]), (Numbers{1400, 1402, 1404, 1350, 1348, 1346}));
  EXPECT_EQ(megahertz(setups[1]), (Numbers{1400, 1398, 1396, 1450, 1448, 1446}));
}

TEST_F(UvfitsFrequencies, RowsThatNameNoSetupGetTheFirst) {
  file.setups = {{2, {1e8, 2e8}, {1e6, 1e6}, {1, 1}}, {1, {0, 5e7}, {0, 0}, {1, 1}}};
  file.cards = {{"PTYPE7", "'INTTIM'"}};
  const std::vector<FrequencySetup> setups = read().input.setups;
  ASSERT_EQ(setups.size(), 1);
  EXPECT_EQ(megahertz(setups[0]), (Numbers{1400, 1401, 1402, 1450, 1451, 1452}));
}

TEST_F(UvfitsFields, ThePhaseCentreIsNotWhereTheAntennasPoint) {
  file.cards = {{"OBSRA", "10"}, {"OBSDEC", "20"}};
  for (const UvForm form : {UvForm::groups, UvForm::table}) {
    file.form = form;
    const VisibilityFile result = read();
    ASSERT_EQ(result.input.fields.size(), 1);
    EXPECT_EQ(result.input.fields[0].name, "TARGET");
    EXPECT_EQ(result.input.fields[0].dec_deg, 30);
    EXPECT_EQ(result.observation.phase_centre.value().ra_deg, 150);
    EXPECT_TRUE(result.notes.empty());
  }
}

TEST_F(UvfitsFields, ComeFromTheSourceTable) {
  file.sources = {{2, "3C 286", 202, 30.5, {}, 1950}, {9, "B", 10, -20, {1e3, -2e3}, 1950}};
  for (const char* header_equinox : {"", "2000"}) {
    file.cards = {{"EPOCH", header_equinox}};
    const VisibilityFile result = read();
    ASSERT_EQ(result.input.fields.size(), 2);
    const SkyField& second = result.input.fields[1];
    EXPECT_EQ(std::tie(second.id, second.name, second.ra_deg, second.dec_deg),
              std::tuple(9, "B", 10, -20));
    EXPECT_EQ(second.band_offset_hz, (Numbers{1e3, -2e3}));
    EXPECT_EQ(result.observation.object, "3C 286");
    EXPECT_EQ(result.observation.phase_centre.value().dec_deg, 30.5);
    EXPECT_EQ(result.observation.equinox, 1950);
    EXPECT_EQ(result.observation.frame, "FK4");
  }
}

TEST_F(UvfitsFlags, OnlyTheNewestTableCounts) {
  file.sources = {{3, "A", 1, 2}};
  file.flag_tables = {{{}, {}}, {{3, 2, 1, {0, 4}, {}, {2, 0}, {-1, 2}, 0b0101}}};
  file.other_tables = {"AIPS NX", "AIPS CL", "AIPS SN"};
  const VisibilityFile result = read();
  ASSERT_EQ(result.input.flags.size(), 1);
  const FlagRule& rule = result.input.flags[0];
  EXPECT_EQ((std::vector{rule.source, rule.subarray, rule.setup, rule.antenna1, rule.antenna2,
                         rule.first_band, rule.last_band, rule.first_channel, rule.last_channel}),
            (std::vector{3, 2, 0, 4, 0, 1, INT32_MAX, 0, 1}));
  EXPECT_EQ(rule.correlations, 0b0101);
  EXPECT_EQ((Numbers{rule.first_jd, rule.last_jd}), (Numbers{-INFINITY, INFINITY}));
  EXPECT_EQ(result.notes, (std::vector<std::string>{
                              "1 flag rule of AIPS FG table 2 is honoured",
                              "calibration tables (SN, CL) are present and are not applied"}));
  file.flag_tables.emplace_back();
  EXPECT_TRUE(read().input.flags.empty());
}

TEST_F(UvfitsFlags, NeverTestWhatTheRowsLack) {
  file.antennas = UvAntennas::none;
  file.flag_tables = {
      {{.source = 5, .subarray = 1}, {.subarray = 2}, {.setup = 2}, {.correlations = 0}}};
  const std::vector<FlagRule> flags = read().input.flags;
  ASSERT_EQ(flags.size(), 1);
  EXPECT_EQ(std::tie(flags[0].source, flags[0].subarray), std::tuple(0, 0));
}

TEST_F(UvfitsFlags, AnInstantCoversItsRowAndLittleMore) {
  file.rows[0].days = -0.123456789;
  file.rows[1].days = 3.987654321;
  file.flag_tables = {{}};
  for (const UvRow& row : file.rows) file.flag_tables[0].push_back({.days = {row.days, row.days}});
  for (const auto& [bitpix, terms] : {std::pair{-32, 1}, {-32, 2}, {-64, 1}, {32, 1}, {16, 2}}) {
    file.bitpix = bitpix;
    file.date_terms = terms;
    const VisibilityInput input = read().input;
    for (std::size_t index = 0; index < input.row_count; ++index) {
      const double jd = DecodedRow(input, index)[input.layout.time_jd];
      const FlagRule& rule = input.flags.at(index);
      EXPECT_LE(rule.first_jd, jd);
      EXPECT_GE(rule.last_jd, jd);
      EXPECT_LT((rule.last_jd - rule.first_jd) * 86400, 0.1);
    }
  }
}

TEST_F(UvfitsFlags, TimesMayLeaveAnEndOpen) {
  file.flag_tables = {
      {{.days = {0, 0.5}}, {.days = {0.5, 0}}, {.days = {0.5, -1}}, {.days = {-1, -1}}}};
  std::vector<bool> open;
  for (const FlagRule& rule : read().input.flags) {
    open.insert(open.end(), {std::isinf(rule.first_jd), std::isinf(rule.last_jd)});
  }
  EXPECT_EQ(open, (std::vector{true, false, false, true, false, true, true, true}));
}

TEST_F(UvfitsFlags, TimesCountFromWhicheverDateIsKnown) {
  file.flag_tables = {{{.days = {0.25, 0.5}}}};
  for (const auto& [table_date, header_date] : {std::pair{"2023-02-25T10:00:00", ""},
                                                {"20230225", ""},
                                                {"25/02/23", ""},
                                                {"2023-02-", "'2023-02-25'"},
                                                {"", "'25/02/23'"},
                                                {"2023-02-24", "'2023-02-25T01:00:00'"},
                                                {"2023-02-25", "'2023-02-26'"}}) {
    file.antenna_table_date = table_date;
    file.cards = {{"DATE-OBS", header_date}};
    EXPECT_NEAR(read().input.flags.at(0).first_jd, file.reference_jd + 0.25, 1e-6) << table_date;
  }
}

}  // namespace
}  // namespace uvflow::test
