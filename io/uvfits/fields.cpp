#include "io/uvfits/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

constexpr std::size_t max_sources = 1'000'000;

SkyField field_from_header(const Axes& axes, VisibilityFile& file) {
  SkyPosition centre{axes.ra.reference_value, axes.dec.reference_value};
  if (axes.ra.name.empty() || axes.dec.name.empty()) {
    if (!file.observation.phase_centre) {
      throw Error("the phase centre is unknown: there are no RA and DEC axes");
    }
    centre = *file.observation.phase_centre;
    file.notes.emplace_back("there are no RA and DEC axes, so OBSRA and OBSDEC give the centre");
  }
  // Files of several sources leave both at zero.
  if (file.input.layout.source.present() && centre.ra_deg == 0 && centre.dec_deg == 0) {
    throw Error("the rows name sources, but no AIPS SU table gives their positions");
  }
  return {.name = file.observation.object, .ra_deg = centre.ra_deg, .dec_deg = centre.dec_deg};
}

// Empty where all are zero, as they are outside spectral-line work.
std::vector<double> band_offsets(const Column& offsets, std::size_t row, std::size_t bands) {
  const auto written = std::span(offsets.values).subspan(row * offsets.width, offsets.width);
  if (std::all_of(written.begin(), written.end(), [](double hz) { return hz == 0; })) return {};
  if (written.size() != 1 && written.size() != bands) {
    throw Error(fmt::format("the AIPS SU table's FREQOFF has {} IFs, but the rows have {}",
                            written.size(), bands));
  }
  std::vector<double> offsets_hz(written.begin(), written.end());
  offsets_hz.resize(bands, written.front());
  return offsets_hz;
}

std::vector<SkyField> fields_from_table(const Table& table, std::size_t bands) {
  // Each source may come to hold an offset for every band.
  table.limit_rows(std::min(max_sources, 16 * max_channels / bands));
  const Column ra = table.numbers("RAEPO");
  const Column dec = table.numbers("DECEPO");
  const Column offsets = table.numbers_or(0, "FREQOFF");
  std::vector<SkyField> fields;
  for (const int id : table.ids("ID. NO.")) {
    const std::size_t row = fields.size();
    fields.push_back({id, table.text("SOURCE", row), ra.at(row), dec.at(row),
                      band_offsets(offsets, row, bands)});
  }
  return fields;
}

// The table's positions are in the table's equinox, whatever the header says.
void adopt_equinox(const Table& table, Observation& observation) {
  std::optional<double> equinox;
  for (const double year : table.numbers_or(0, "EPOCH").values) {
    if (!(year > 0 && year < 1e4)) continue;
    if (equinox && year != *equinox) {
      throw Error(fmt::format("the AIPS SU table mixes equinoxes {} and {}", *equinox, year));
    }
    equinox = year;
  }
  if (!equinox || std::abs(*equinox - observation.equinox.value_or(0)) < 0.01) return;
  if (observation.equinox || observation.frame.empty()) {
    observation.frame = *equinox < 1984 ? "FK4" : "FK5";
  }
  observation.equinox = equinox;
}

std::vector<double> lowest_hz_by_band(const VisibilityInput& input) {
  std::vector<double> lowest_hz(input.layout.band_count, INFINITY);
  for (const FrequencySetup& setup : input.setups) {
    for (std::size_t channel = 0; channel < setup.channels.size(); ++channel) {
      double& lowest = lowest_hz[channel / input.layout.channels_per_band];
      lowest = std::min(lowest, setup.channels[channel].frequency_hz);
    }
  }
  return lowest_hz;
}

void validate(const SkyField& field, const std::vector<double>& lowest_hz) {
  if (!std::isfinite(field.ra_deg) || !(std::abs(field.dec_deg) <= 90)) {
    throw Error(fmt::format("source {} is at RA {}, Dec {}, which is not on the sky", field.id,
                            field.ra_deg, field.dec_deg));
  }
  for (std::size_t band = 0; band < field.band_offset_hz.size(); ++band) {
    const double hz = lowest_hz[band] + field.band_offset_hz[band];
    if (!(hz > 0 && std::isfinite(hz))) {
      throw Error(
          fmt::format("source {}'s FREQOFF gives an unusable frequency of {} Hz", field.id, hz));
    }
  }
}

}  // namespace

void read_fields(FitsReader& fits, const Extensions& extensions, const Axes& axes,
                 VisibilityFile& file) {
  std::vector<SkyField>& fields = file.input.fields;
  const std::vector<Extension> tables = extensions.named("AIPS SU");
  if (!tables.empty() && file.input.layout.source.present()) {
    const Table table(fits, tables.front());
    fields = fields_from_table(table, axes.band.length);
    adopt_equinox(table, file.observation);
  }
  if (fields.empty()) fields = {field_from_header(axes, file)};
  const std::vector<double> lowest_hz = lowest_hz_by_band(file.input);
  for (const SkyField& field : fields) validate(field, lowest_hz);
  file.observation.object = fields.front().name;
  file.observation.phase_centre = {fields.front().ra_deg, fields.front().dec_deg};
}

}  // namespace uvflow::uvfits
