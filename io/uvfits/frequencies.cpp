#include "io/uvfits/frequencies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

void append_band(const Axis& axis, double offset_hz, double step_hz, FrequencySetup& setup) {
  if (step_hz == 0 && axis.length > 1) {
    throw Error("the channels' frequencies are unknown: their width is zero or missing");
  }
  for (std::size_t channel = 0; channel < axis.length; ++channel) {
    const double hz = axis.reference_value + offset_hz + axis.steps_to(channel) * step_hz;
    if (!(hz > 0 && std::isfinite(hz))) {
      throw Error(fmt::format("channel {} has an unusable frequency of {} Hz",
                              setup.channels.size() + 1, hz));
    }
    setup.channels.push_back({hz, std::abs(step_hz)});
  }
}

FrequencySetup setup_from_header(const Axes& axes) {
  if (axes.band.length > 1) {
    throw Error(fmt::format("there are {} IFs, but no AIPS FQ table gives their frequencies",
                            axes.band.length));
  }
  FrequencySetup setup;
  append_band(axes.frequency, 0, axes.frequency.step.value_or(0), setup);
  return setup;
}

std::vector<FrequencySetup> setups_from_table(const Table& table, const Axes& axes) {
  const std::size_t bands = axes.band.length;
  table.limit_rows(4 * max_channels / (bands * axes.frequency.length));
  const Column offsets = table.numbers("IF FREQ");
  if (offsets.width != bands) {
    throw Error(
        fmt::format("the AIPS FQ table has {} IFs, but the rows have {}", offsets.width, bands));
  }
  const Column widths = table.numbers_or(0, "CH WIDTH", bands);
  const Column sidebands = table.numbers_or(1, "SIDEBAND", bands);

  std::vector<FrequencySetup> setups;
  for (const int id : table.ids("FRQSEL")) {
    const std::size_t row = setups.size();
    FrequencySetup& setup = setups.emplace_back(FrequencySetup{.id = id});
    for (std::size_t band = 0; band < bands; ++band) {
      double step_hz = widths.at(row, band);
      if (step_hz == 0) step_hz = axes.frequency.step.value_or(0);
      // Writers mark a falling band by its width's sign, by its sideband, or by both.
      if (sidebands.at(row, band) < 0) step_hz = -std::abs(step_hz);
      append_band(axes.frequency, offsets.at(row, band), step_hz, setup);
    }
  }
  return setups;
}

}  // namespace

std::vector<FrequencySetup> read_setups(FitsReader& fits, const Extensions& extensions,
                                        const Axes& axes, bool rows_choose) {
  const std::vector<Extension> tables = extensions.named("AIPS FQ");
  if (tables.empty()) return {setup_from_header(axes)};
  const Table table(fits, tables.front());
  if (table.row_count() == 0) return {setup_from_header(axes)};
  std::vector<FrequencySetup> setups = setups_from_table(table, axes);
  if (rows_choose) return setups;
  return {*std::min_element(setups.begin(), setups.end(),
                            [](const auto& a, const auto& b) { return a.id < b.id; })};
}

}  // namespace uvflow::uvfits
