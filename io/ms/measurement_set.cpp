#include "io/ms/measurement_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <fstream>

#include "io/ms/main_rows.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

using namespace ms;

void require_columns(const Table& set) {
  for (const char* column : {"TIME", "UVW", "ANTENNA1", "ANTENNA2", "FIELD_ID", "DATA_DESC_ID",
                             "FLAG", "FLAG_ROW", "WEIGHT"}) {
    if (!set.has_column(column)) throw Error(fmt::format("the set has no {} column", column));
  }
  require_unit(set, "TIME", "s");
  require_unit(set, "UVW", "m");
  if (set.row_count() == 0) throw Error("the set has no rows of visibilities");
}

std::string choose_column(const Table& set, std::string wanted, std::vector<std::string>& notes) {
  if (wanted.empty() && set.has_column("CORRECTED_DATA")) {
    notes.emplace_back("CORRECTED_DATA is used; --data-column chooses another column");
    return "CORRECTED_DATA";
  }
  if (wanted.empty()) wanted = "DATA";
  const std::vector<std::string> columns = set.complex_columns();
  if (std::ranges::count(columns, wanted) > 0) return wanted;
  for (const std::string& column : columns) {
    if (strcasecmp(column.c_str(), wanted.c_str()) == 0) return column;
  }
  throw Error(fmt::format("the set has no column of visibilities called {}; it has {}", wanted,
                          columns.empty() ? "none" : fmt::format("{}", fmt::join(columns, ", "))));
}

// Subtables often describe far more than the rows use. Ids are checked as they come, so that a
// damaged column cannot fill the memory.
RowCounts count_ids(const Table& set, const std::string& column, const std::string& subtable) {
  constexpr std::size_t batch_rows = std::size_t{1} << 18;
  const auto table = required_subtable(set, subtable);
  RowCounts counts;
  for (std::size_t first = 0; first < set.row_count(); first += batch_rows) {
    const auto ids =
        set.read<std::int32_t>(column, {first, std::min(batch_rows, set.row_count() - first)});
    for (auto run = ids.begin(); run != ids.end();) {
      const auto end = std::find_if(run, ids.end(), [&](int id) { return id != *run; });
      require_row(*table, subtable, *run);
      counts[*run] += end - run;
      run = end;
    }
  }
  return counts;
}

void describe_samples(const Table& set, const Windows& windows, VisibilityFile& file) {
  std::vector<NamedCorrelations> sets;
  for (const auto& [id, window] : windows) {
    file.input.setups.push_back({id, window.channels});
    sets.push_back(
        {fmt::format("spectral window {}", window.spectral_window), window.correlations});
  }
  file.input.correlations = shared_correlations(sets, file.notes);
  if (set.keyword("pyuvdata_polconv") == "sum") file.input.convention = StokesConvention::sum;
}

}  // namespace

bool is_measurement_set(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path / "table.dat", ignored)) return false;
  if (is_directory(path / "DATA_DESCRIPTION", ignored)) return true;
  // A selection from another set has no subtables of its own.
  constexpr std::string_view claim = "Type = Measurement Set";
  std::string start(claim.size(), ' ');
  if (is_regular_file(path / "table.info", ignored)) {
    std::ifstream(path / "table.info").read(start.data(), std::ssize(start));
  }
  return start == claim;
}

VisibilityFile read_measurement_set(const std::filesystem::path& path,
                                    const std::string& data_column) {
  if (!is_measurement_set(path)) throw Error("not a MeasurementSet");
  std::unique_ptr<Table> set = open_table(path);
  require_columns(*set);
  VisibilityFile file;
  file.input.row_count = set->row_count();
  std::string column = choose_column(*set, data_column, file.notes);
  const Windows windows = read_windows(*set, count_ids(*set, "DATA_DESC_ID", "DATA_DESCRIPTION"));
  describe_samples(*set, windows, file);
  read_fields(*set, path, count_ids(*set, "FIELD_ID", "FIELD"), file);
  read_observation(*set, windows, file);

  const bool has_spectrum_column = set->has_column("WEIGHT_SPECTRUM");
  const auto rows =
      std::make_shared<const MainRows>(std::move(set), std::move(column), windows, file.input);
  if (has_spectrum_column && !rows->uses_weight_spectrum()) {
    file.notes.emplace_back("WEIGHT_SPECTRUM was never filled, so WEIGHT is used");
  }
  attach_packers(file.input, {std::bind_front(&MainRows::pack_index, rows),
                              std::bind_front(&MainRows::pack_baselines, rows),
                              std::bind_front(&MainRows::pack_samples, rows)});
  return file;
}

}  // namespace uvflow
