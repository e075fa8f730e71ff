// Saves given rows in each form that UVFITS takes. It shares no code with the product.
#pragma once

#include <array>
#include <complex>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace uvflow::test {

struct UvSample {
  std::complex<double> value;  // NaN is saved as a blank in the integer forms
  double weight = 1;
};

struct UvRow {
  double u_s = 0, v_s = 0, w_s = 0;
  double days = 0.5;  // from 0 h on the reference date
  int antenna1 = 1, antenna2 = 2, subarray = 1, source = 1, setup = 1;
  std::vector<UvSample> samples;  // correlation fastest, then channel, then band
};

struct UvSetup {
  int id = 1;
  std::vector<double> offsets_hz, widths_hz, sidebands;  // one of each for a band
};

struct UvSource {
  int id = 1;
  std::string name;
  double ra_deg = 0, dec_deg = 0;
  std::vector<double> offsets_hz;  // one for a band, or none for zeros
  double equinox = 2000;
};

// As the table has it: indices count from 1, and zero means all.
struct UvFlag {
  int source = 0, subarray = 0, setup = 0;
  std::array<int, 2> antennas{};
  std::array<double, 2> days{};
  std::array<int, 2> bands{}, channels{};
  unsigned correlations = 0b1111;  // bit n is correlation n
};

// A compressed table keeps one weight a row, the largest, and blanks the samples that are flagged.
enum class UvForm { groups, table, compressed_table };
// As integers, BASELINE loses its subarray; and in 16 bits or fewer it may not fit.
enum class UvAntennas { baseline, large_baseline, separate, none };

// Values as they stand in cards, such as "'text'" or "1.5". An empty one removes its card.
using CardChanges = std::map<std::string, std::string>;

struct UvfitsBuilder {
  static constexpr double reference_jd = 2460000.5;  // 2023-02-25

  std::vector<UvRow> rows;
  std::vector<int> correlations{-1, -2, -3, -4};  // evenly spaced
  int channel_count = 1;
  int band_count = 1;
  double frequency_hz = 1.4e9;  // of the first channel
  double channel_width_hz = 1e6;
  double ra_deg = 150, dec_deg = 30;

  std::vector<UvSetup> setups;                   // an FQ table; FREQSEL too, if there are several
  std::vector<UvSource> sources;                 // an SU table, and SOURCE
  std::vector<std::vector<UvFlag>> flag_tables;  // FG tables, from version 1
  std::string antenna_table_date;                // an AN table with this RDATE
  std::vector<std::string> other_tables;         // the names of empty ones

  UvForm form = UvForm::groups;
  int bitpix = -32;  // for groups
  bool weights = true;
  // Fastest first. "IF" may be left out for one band.
  std::vector<std::string> axes{"COMPLEX", "STOKES", "FREQ", "IF", "RA", "DEC"};
  std::string uvw_suffix = "---SIN";
  bool uvw_in_wavelengths = false;  // with a scale that gives seconds, as AIPS saves them
  int uvw_terms = 1;                // for groups
  int date_terms = 2;               // for groups; a table has at most one
  UvAntennas antennas = UvAntennas::baseline;
  std::string table_kind = "BINTABLE";
  bool gzip = false;
  // For the header of the rows, whose parameters start with UU, VV, WW and DATE.
  CardChanges cards;

  [[nodiscard]] std::string bytes() const;        // before any gzip
  [[nodiscard]] std::string table_bytes() const;  // every table but that of the rows
  void save(const std::filesystem::path& path) const;
};

}  // namespace uvflow::test
