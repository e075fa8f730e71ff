#include "io/ms/subtables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "io/fits/dates.hpp"
#include "io/uvfits/axes.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {
namespace {

// Both are in the order of casacore's codes: from 1, and from 0.
constexpr std::array correlation_types{Pol::I,  Pol::Q,  Pol::U,  Pol::V,  Pol::RR, Pol::RL,
                                       Pol::LR, Pol::LL, Pol::XX, Pol::XY, Pol::YX, Pol::YY};
constexpr std::array spectral_frames{"SOURCE",   "LSRK",     "LSRD",     "BARYCENT", "GEOCENTR",
                                     "TOPOCENT", "GALACTOC", "LOCALGRP", "CMBDIPOL"};

std::vector<Pol> read_correlations(const Table& table, int row) {
  require_row(table, "POLARIZATION", row);
  std::vector<Pol> pols;
  for (const int code : table.array<std::int32_t>("CORR_TYPE", row)) {
    if (code < 1 || code > std::ssize(correlation_types)) {
      throw Error(fmt::format(
          "CORR_TYPE {} is not supported: only Stokes parameters, and linear or circular pairs are",
          code));
    }
    const Pol pol = correlation_types.at(code - 1);
    if (std::ranges::count(pols, pol) > 0) {
      throw Error(fmt::format("CORR_TYPE names {} twice", name_of(pol)));
    }
    pols.push_back(pol);
  }
  if (pols.empty() || pols.size() > 4) {
    throw Error(fmt::format("CORR_TYPE has {} correlations, not 1 to 4", pols.size()));
  }
  return pols;
}

std::vector<Channel> read_channels(const Table& table, int row) {
  require_row(table, "SPECTRAL_WINDOW", row);
  const Shape shape = table.shape("CHAN_FREQ", row);
  if (shape.size() != 1 || shape[0] > uvfits::max_channels) {
    throw Error(
        fmt::format("spectral window {} must have 1 to {} channels", row, uvfits::max_channels));
  }
  const bool has_widths = table.shape("CHAN_WIDTH", row) == shape;
  const auto widths_hz =
      has_widths ? table.array<double>("CHAN_WIDTH", row) : std::vector<double>(shape[0]);
  std::vector<Channel> channels;
  for (const double hz : table.array<double>("CHAN_FREQ", row)) {
    if (!(hz > 0 && std::isfinite(hz))) {
      throw Error(fmt::format("spectral window {} has an unusable frequency of {} Hz", row, hz));
    }
    const double width_hz = std::abs(widths_hz[channels.size()]);
    channels.push_back({hz, std::isfinite(width_hz) ? width_hz : 0});
  }
  return channels;
}

std::string read_spectral_frame(const Table& table, int row) {
  const int code = table.has_column("MEAS_FREQ_REF") ? table.integer("MEAS_FREQ_REF", row) : -1;
  return code >= 0 && code < std::ssize(spectral_frames) ? spectral_frames.at(code) : "";
}

// Empty unless every row has the same.
std::string shared_text(const Table& table, const std::string& column) {
  std::set<std::string> texts;
  for (std::size_t row = 0; row < table.row_count(); ++row) texts.insert(table.text(column, row));
  return texts.size() == 1 ? *texts.begin() : "";
}

// Empty unless the windows have just one line between them.
std::optional<double> read_rest_frequency(const Table& sources, const Windows& windows) {
  if (!sources.has_column("REST_FREQUENCY")) return std::nullopt;
  std::set<int> used{-1};  // which stands for every window
  for (const auto& [id, window] : windows) used.insert(window.spectral_window);
  std::set<double> lines_hz;
  for (std::size_t row = 0; row < sources.row_count(); ++row) {
    if (!used.contains(sources.integer("SPECTRAL_WINDOW_ID", row))) continue;
    for (const double hz : sources.array<double>("REST_FREQUENCY", row)) {
      if (hz > 0 && std::isfinite(hz)) lines_hz.insert(hz);
    }
  }
  return lines_hz.size() == 1 ? std::optional(*lines_hz.begin()) : std::nullopt;
}

}  // namespace

Windows read_windows(const Table& set, const RowCounts& descriptions) {
  const auto table = required_subtable(set, "DATA_DESCRIPTION");
  const auto spectra = required_subtable(set, "SPECTRAL_WINDOW");
  const auto polarisations = required_subtable(set, "POLARIZATION");
  require_unit(*spectra, "CHAN_FREQ", "Hz");
  Windows windows;
  for (const auto& [id, row_count] : descriptions) {
    const int spectrum = table->integer("SPECTRAL_WINDOW_ID", id);
    windows[id] = {spectrum, read_channels(*spectra, spectrum),
                   read_correlations(*polarisations, table->integer("POLARIZATION_ID", id)),
                   read_spectral_frame(*spectra, spectrum)};
  }
  return windows;
}

void read_observation(const Table& set, const Windows& windows, VisibilityFile& file) {
  Observation& observation = file.observation;
  const double first_time_s = set.read<double>("TIME", {0, 1}).front();
  if (first_time_s > 0) observation.date = date_of_mjd(first_time_s / seconds_per_day).value_or("");
  if (const auto table = set.subtable("OBSERVATION")) {
    observation.telescope = shared_text(*table, "TELESCOPE_NAME");
    observation.observer = shared_text(*table, "OBSERVER");
  }
  if (const auto sources = set.subtable("SOURCE")) {
    observation.rest_frequency_hz = read_rest_frequency(*sources, windows);
  }
  std::set<std::string> frames;
  for (const auto& [id, window] : windows) frames.insert(window.spectral_frame);
  if (frames.size() == 1) {
    observation.spectral_frame = *frames.begin();
  } else {
    file.notes.emplace_back("the windows' frequencies differ in frame, and are used as they are");
  }
}

std::unique_ptr<Table> required_subtable(const Table& set, const std::string& name) {
  if (auto table = set.subtable(name)) return table;
  throw Error(fmt::format("the set has no {} table", name));
}

void require_row(const Table& table, const std::string& name, int row) {
  if (row >= 0 && static_cast<std::size_t>(row) < table.row_count()) return;
  throw Error(fmt::format("the set refers to row {} of its {} table, which has {} rows", row, name,
                          table.row_count()));
}

void require_unit(const Table& table, const std::string& column, std::string_view unit) {
  const std::string stated = table.unit(column);
  if (stated.empty() || stated == unit) return;
  throw Error(fmt::format("{} is in '{}', but a MeasurementSet's is in {}", column, stated, unit));
}

}  // namespace uvflow::ms
