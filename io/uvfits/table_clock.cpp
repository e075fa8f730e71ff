#include "io/uvfits/table_clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <chrono>
#include <cstdio>

#include "io/fits/dates.hpp"
#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

// Reads YYYY-MM-DD, YYYYMMDD or DD/MM/YY. AIPS often cuts the first to eight characters: no date.
std::optional<double> midnight_jd(const std::string& date) {
  int year = 0;
  unsigned month = 0, day = 0;
  if (std::sscanf(date.c_str(), "%2u/%2u/%2d", &day, &month, &year) == 3) {
    year = year_of_two_digits(year);
  } else if (std::sscanf(date.c_str(), "%4d-%2u-%2u", &year, &month, &day) != 3 &&
             (date.find('-') != std::string::npos ||
              std::sscanf(date.c_str(), "%4d%2u%2u", &year, &month, &day) != 3)) {
    return std::nullopt;
  }
  const auto calendar = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (!calendar.ok()) return std::nullopt;
  constexpr double unix_epoch_jd = 2440587.5;
  return unix_epoch_jd +
         static_cast<double>(std::chrono::sys_days(calendar).time_since_epoch().count());
}

std::string antenna_table_date(FitsReader& fits, const Extensions& extensions) {
  const std::vector<Extension> tables = extensions.named("AIPS AN");
  if (tables.empty()) return "";
  fits.move_to(tables.front().hdu);
  return fits.keyword("RDATE");
}

double choose_reference_jd(const std::string& table_date, const std::string& header_date,
                           double row_zero_jd) {
  const std::optional<double> from_table = midnight_jd(table_date);
  const std::optional<double> from_header = midnight_jd(header_date);
  if (from_table && from_header && *from_table != *from_header) {
    // AIPS counts the rows' DATE from the reference date too.
    if (row_zero_jd == *from_table || row_zero_jd == *from_header) return row_zero_jd;
    throw Error(fmt::format("the flags' times are ambiguous: RDATE is {}, but DATE-OBS is {}",
                            table_date, header_date));
  }
  if (from_table) return *from_table;
  if (from_header) return *from_header;
  throw Error("the flags have times, but neither RDATE nor DATE-OBS gives their reference date");
}

}  // namespace

TableClock::TableClock(FitsReader& fits, const Extensions& extensions,
                       const std::string& observation_date, const Parameter& row_time_jd)
    : row_time_jd_(row_time_jd) {
  for (const Field& term : std::span(row_time_jd.terms, row_time_jd.term_count)) {
    row_zero_jd_ += term.encoding.zero;
  }
  reference_jd_ =
      choose_reference_jd(antenna_table_date(fits, extensions), observation_date, row_zero_jd_);
}

double TableClock::earliest_jd(double days) const {
  return reference_jd_ + days - rounding_days(days);
}

double TableClock::latest_jd(double days) const {
  return reference_jd_ + days + rounding_days(days);
}

double TableClock::rounding_days(double days) const {
  constexpr double float_rounding = FLT_EPSILON / 2;
  // Where DATE is split, whole days are exact, and what is rounded is at most the time since then.
  double stored_days = std::abs(reference_jd_ + days - row_zero_jd_);
  if (row_time_jd_.term_count > 1) stored_days = std::min(stored_days, std::abs(days) + 1);
  double row_rounding = INFINITY;
  for (const Field& term : std::span(row_time_jd_.terms, row_time_jd_.term_count)) {
    double rounding = std::abs(term.encoding.scale);
    if (term.encoding.type == NumberType::float32) rounding = stored_days * float_rounding;
    if (term.encoding.type == NumberType::float64) rounding = 0;
    row_rounding = std::min(row_rounding, rounding);
  }
  return std::abs(days) * float_rounding + row_rounding + 4 * reference_jd_ * DBL_EPSILON;
}

}  // namespace uvflow::uvfits
