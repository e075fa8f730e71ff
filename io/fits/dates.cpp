#include "io/fits/dates.hpp"

#include <fitsio.h>
#include <fmt/format.h>

#include <chrono>
#include <cmath>

namespace uvflow {
namespace {

constexpr double unix_epoch_mjd = 40587;
constexpr double year_1000_mjd = -313698;
constexpr double year_9999_mjd = 2973119;

}  // namespace

std::optional<double> mjd_of_date(std::string date) {
  int year = 0, month = 0, day = 0, hour = 0, minute = 0, status = 0;
  double second = 0;
  fits_str2time(date.data(), &year, &month, &day, &hour, &minute, &second, &status);
  if (status != 0 || year == 0) return std::nullopt;
  if (date.find('/') != std::string::npos) year = year_of_two_digits(year % 100);
  const std::chrono::sys_days midnight = std::chrono::year(year) / month / day;
  return unix_epoch_mjd + static_cast<double>(midnight.time_since_epoch().count()) +
         (hour * 3600 + minute * 60 + second) / seconds_per_day;
}

std::optional<std::string> date_of_mjd(double mjd) {
  if (!(mjd >= year_1000_mjd && mjd < year_9999_mjd)) return std::nullopt;
  const std::chrono::sys_time<std::chrono::milliseconds> moment(
      std::chrono::milliseconds(std::llround((mjd - unix_epoch_mjd) * seconds_per_day * 1e3)));
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss time(moment - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     time.subseconds().count());
}

}  // namespace uvflow
