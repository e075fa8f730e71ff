#include "tests/support/raw_fits.hpp"
#include "tests/support/uvfits_builder.hpp"

namespace uvflow::test {
namespace {

std::string frequency_table(const UvfitsBuilder& file) {
  RawTable table(file.table_kind, "AIPS FQ");
  for (const UvSetup& setup : file.setups) {
    table.numbers("FRQSEL", 32, std::array{setup.id});
    table.numbers("IF FREQ", -64, setup.offsets_hz);
    table.numbers("CH WIDTH", -32, setup.widths_hz);
    table.numbers("SIDEBAND", 32, setup.sidebands);
    table.end_row();
  }
  return table.bytes();
}

std::string source_table(const UvfitsBuilder& file) {
  RawTable table(file.table_kind, "AIPS SU");
  for (UvSource source : file.sources) {
    source.offsets_hz.resize(file.band_count);
    table.numbers("ID. NO.", 32, std::array{source.id});
    table.cell("SOURCE", "32A", fmt::format("{:<32}", source.name).substr(0, 32));
    table.numbers("FREQOFF", -64, source.offsets_hz);
    table.numbers("RAEPO", -64, {source.ra_deg});
    table.numbers("DECEPO", -64, {source.dec_deg});
    table.numbers("EPOCH", -64, {source.equinox});
    table.end_row();
  }
  return table.bytes();
}

std::string flag_table(const UvfitsBuilder& file, int version) {
  RawTable table(file.table_kind, "AIPS FG", version);
  for (const UvFlag& flag : file.flag_tables[version - 1]) {
    table.numbers("SOURCE", 32, std::array{flag.source});
    table.numbers("SUBARRAY", 32, std::array{flag.subarray});
    table.numbers("FREQ ID", 32, std::array{flag.setup});
    table.numbers("ANTS", 32, flag.antennas);
    table.numbers("TIME RANGE", -32, flag.days);
    table.numbers("IFS", 32, flag.bands);
    table.numbers("CHANS", 32, flag.channels);
    unsigned bits = 0;  // FITS starts at the high bit
    for (int n = 0; n < 4; ++n) bits |= (flag.correlations >> n & 1U) << (7 - n);
    table.cell("PFLAGS", "4X", stored_as(8, bits));
    table.end_row();
  }
  return table.bytes();
}

}  // namespace

std::string UvfitsBuilder::table_bytes() const {
  std::string tables;
  if (!setups.empty()) tables += frequency_table(*this);
  if (!sources.empty()) tables += source_table(*this);
  // Newest first, so that a reader cannot go by their order.
  for (auto version = static_cast<int>(flag_tables.size()); version > 0; --version) {
    tables += flag_table(*this, version);
  }
  if (!antenna_table_date.empty()) {
    RawTable table(table_kind, "AIPS AN");
    table.header.text("RDATE", antenna_table_date);
    tables += table.bytes();
  }
  for (const std::string& name : other_tables) tables += RawTable(table_kind, name).bytes();
  return tables;
}

}  // namespace uvflow::test
