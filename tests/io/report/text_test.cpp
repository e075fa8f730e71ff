#include "io/report/text.hpp"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "tests/io/report/sample_report.hpp"

namespace uvflow::test {
namespace {

TEST(TimingTable, SetsWaitingApartFromWorking) {
  EXPECT_EQ(timing_table(sample_report()),
            "Working               count      total     median   95th pct     GB/s\n"
            "  read                1,200     1.00 s     750 us    1.50 ms     2.50\n"
            "  fft                     2    20.0 ms    10.0 ms    12.0 ms\n"
            "Waiting\n"
            "  wait_input              3    40.0 ms    10.0 ms    25.0 ms\n"
            "\n"
            "Start-up      250 ms\n"
            "Wall time     1.50 s\n"
            "Overlap       2.50 stages at once (1 is serial)\n"
            "Bottleneck    reading input (busy 83% of the run)\n");
}

TEST(TimingTable, FitsEightyColumnsAndLosesNoWords) {
  RunReport report = sample_report();
  report.timings.stages[0].figures = {999'999'999'999, 1e11, 1e9, 1e10, UINT64_MAX};
  for (int i = 0; i < 40; ++i) report.timings.bottleneck += " ####";
  report.timings.bottleneck += std::string(100, '#');
  const std::string table = timing_table(report);
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 80U) << line;
  EXPECT_EQ(std::count(table.begin(), table.end(), '#'), 260);
}

TEST(Describe, AccountsForEverySample) {
  EXPECT_EQ(describe(visibility_outcome()),
            "obs.uvfits (3C286) -> out/obs-dirty.fits, out/obs-psf.fits\n"
            "  256 x 128 pixels of 0.2mas; I, Q, V; 3 channels x 2 intervals\n"
            "  384 x 192 grid, support 7, w stacked (12 terms), expected error 3.0e-05\n"
            "  I, V: 11,000 of 12,000 samples used; 1,000 autocorrelations\n"
            "  Q: 10,995 of 12,000 samples used; 1,000 autocorrelations; 5 not finite\n"
            "  note: calibration tables are not applied\n");
}

TEST(Describe, ClaimsNoScaleOrPolarisationForBarePlanes) {
  const CubeShape shape{.width = 8, .height = 4, .pols = {Pol::none}, .frame_count = 1000};
  EXPECT_EQ(describe({.input = "a\nb",
                      .result = {.shape = shape, .non_finite_cells = 1, .blank_planes = 2},
                      .outputs = {"\x1b"}}),
            "a\\x0ab -> \\x1b\n"
            "  8 x 4 pixels; 1,000 planes\n"
            "  1 non-finite cell counted as empty\n"
            "  2 polarisation planes left as NaN, having no weight\n");
}

TEST(Describe, GivesBothSidesOfAnOblongPixel) {
  InputOutcome outcome = visibility_outcome();
  outcome.result.shape.pixel_y_rad *= 2;
  EXPECT_NE(describe(outcome).find("pixels of 0.2mas x 0.4mas;"), std::string::npos);
}

TEST(Units, AnglesTakeTheirNaturalUnit) {
  constexpr double arcsecond = pi / 180 / 3600;
  EXPECT_EQ(format_angle(2e-6 * arcsecond), "2uas");
  EXPECT_EQ(format_angle(2e-4 * arcsecond), "0.2mas");
  EXPECT_EQ(format_angle(1.23456 * arcsecond), "1.235asec");
  EXPECT_EQ(format_angle(59.9999999 * arcsecond), "1amin");
  EXPECT_EQ(format_angle(900 * arcsecond), "15amin");
  EXPECT_EQ(format_angle(pi), "180deg");
}

TEST(Units, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_duration(0), "0.00 us");
  EXPECT_EQ(format_duration(99.99), "100 ms");
  EXPECT_EQ(format_duration(999.9), "1.00 s");
  EXPECT_EQ(format_duration(150e3), "2.50 min");
  EXPECT_EQ(format_count(1'002'003), "1,002,003");
}

TEST(Printable, KeepsAccentsAndOtherScripts) {
  EXPECT_EQ(printable("Nançay [1] 天体 🔭.fits"), "Nançay [1] 天体 🔭.fits");
}

TEST(Printable, ShowsControlsAndBrokenCharactersAsBytes) {
  EXPECT_EQ(printable("\x1b[2J\r\x7f"), "\\x1b[2J\\x0d\\x7f");
  EXPECT_EQ(printable("\u009b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\u2028"), "\\xe2\\x80\\xa8");
  EXPECT_EQ(printable("caf\xe9.fits"), "caf\\xe9.fits");
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");
  EXPECT_EQ(printable("\xe5\xa4"), "\\xe5\\xa4");
}

TEST(Printable, LeavesNothingToEscapeInAnyBytes) {
  std::mt19937 random(1);
  std::string bytes(20000, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const std::string text = printable(bytes);
  EXPECT_TRUE(std::none_of(text.begin(), text.end(), [](unsigned char c) { return c < ' '; }));
  EXPECT_EQ(printable(text), text);
}

}  // namespace
}  // namespace uvflow::test
