#include "io/uvfits/flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/uvfits/layout.hpp"
#include "io/uvfits/table_clock.hpp"
#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

constexpr std::size_t max_rules = 10'000'000;

struct FlagColumns {
  Column source, subarray, setup, antennas, days, bands, channels, polarisations;
};

FlagColumns read_columns(const Table& table, std::size_t correlation_count) {
  table.limit_rows(max_rules);
  return {.source = table.numbers_or(0, "SOURCE"),
          .subarray = table.numbers_or(0, "SUBARRAY"),
          .setup = table.numbers_or(0, "FREQ ID"),
          .antennas = table.numbers("ANTS", 2),
          .days = table.numbers("TIME RANGE", 2),
          .bands = table.numbers_or(0, "IFS", 2),
          .channels = table.numbers_or(0, "CHANS", 2),
          .polarisations = table.numbers_or(1, "PFLAGS", correlation_count)};
}

// In the table, ids and indices count from 1, and anything lower means all.
int id_or_any(int written) { return std::max(written, 0); }
int first_index(int written) { return std::max(written, 1) - 1; }
int last_index(int written) { return written > 0 ? written - 1 : INT32_MAX; }

// All of a rule but its times.
FlagRule rule_at(const FlagColumns& columns, std::size_t row, std::size_t correlation_count) {
  FlagRule rule{.source = id_or_any(columns.source.whole(row)),
                .subarray = id_or_any(columns.subarray.whole(row)),
                .setup = id_or_any(columns.setup.whole(row)),
                .antenna1 = id_or_any(columns.antennas.whole(row, 0)),
                .antenna2 = id_or_any(columns.antennas.whole(row, 1)),
                .first_band = first_index(columns.bands.whole(row, 0)),
                .last_band = last_index(columns.bands.whole(row, 1)),
                .first_channel = first_index(columns.channels.whole(row, 0)),
                .last_channel = last_index(columns.channels.whole(row, 1)),
                .correlations = 0};
  if (rule.antenna1 == 0) std::swap(rule.antenna1, rule.antenna2);
  for (std::size_t index = 0; index < correlation_count; ++index) {
    if (columns.polarisations.at(row, index) != 0) rule.correlations |= 1U << index;
  }
  return rule;
}

// Settles what the rows cannot: they are of one source, setup or subarray if they name none.
// Returns false if the rule can match nothing.
bool fit_to_rows(FlagRule& rule, const VisibilityInput& input) {
  const RowLayout& layout = input.layout;
  if (rule.antenna1 != 0 && !has_antennas(layout)) {
    throw Error("the AIPS FG table flags antennas, but the rows name none");
  }
  if (!layout.source.present()) rule.source = 0;
  if (!layout.setup.present() && rule.setup == input.setups.front().id) rule.setup = 0;
  const bool has_subarrays = layout.subarray.present() || layout.baseline.present();
  if (!has_subarrays && rule.subarray == 1) rule.subarray = 0;
  return rule.correlations != 0 && (rule.setup == 0 || layout.setup.present()) &&
         (rule.subarray == 0 || has_subarrays);
}

// A bound that leaves its end open is empty.
struct DayRange {
  std::optional<double> first, last;
};

// Zero or less leaves an end open. But times before the reference date are negative too, so a
// negative bound is taken at its word unless it is -1 or makes the range run backwards.
DayRange day_range(double first, double last) {
  if (std::isnan(first) || std::isnan(last)) throw Error("a flag's TIME RANGE is not a number");
  const auto bound = [&](double days) -> std::optional<double> {
    if (days == 0 || days == -1 || std::isinf(days) || (days < 0 && first > last))
      return std::nullopt;
    return days;
  };
  return {bound(first), bound(last)};
}

}  // namespace

void read_flags(FitsReader& fits, const Extensions& extensions, VisibilityFile& file) {
  const std::vector<Extension> tables = extensions.named("AIPS FG");
  if (tables.empty()) return;
  VisibilityInput& input = file.input;
  const Table table(fits, tables.back());
  if (table.row_count() == 0) return;
  const FlagColumns columns = read_columns(table, input.correlations.size());

  std::optional<TableClock> clock;  // only rules with times need a reference date
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    FlagRule rule = rule_at(columns, row, input.correlations.size());
    if (!fit_to_rows(rule, input)) continue;
    const DayRange range = day_range(columns.days.at(row, 0), columns.days.at(row, 1));
    if (range.first || range.last) {
      if (!input.layout.time_jd.present()) {
        throw Error("the AIPS FG table flags times, but the rows have no DATE");
      }
      if (!clock) clock.emplace(fits, extensions, file.observation.date, input.layout.time_jd);
      if (range.first) rule.first_jd = clock->earliest_jd(*range.first);
      if (range.last) rule.last_jd = clock->latest_jd(*range.last);
    }
    input.flags.push_back(rule);
  }
  const std::size_t count = input.flags.size();
  file.notes.push_back(fmt::format("{} flag {} of AIPS FG table {} {} honoured", count,
                                   count == 1 ? "rule" : "rules", tables.back().version,
                                   count == 1 ? "is" : "are"));
}

}  // namespace uvflow::uvfits
