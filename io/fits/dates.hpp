// Calendar dates and Modified Julian Dates. A day has 86,400 seconds.
#pragma once

#include <optional>
#include <string>

namespace uvflow {

inline constexpr double mjd_zero_jd = 2400000.5;
inline constexpr double seconds_per_day = 86400;

// DD/MM/YY outlived its century, and radio interferometry has no data from before 1950.
inline int year_of_two_digits(int year) { return year + (year < 50 ? 2000 : 1900); }

// Empty unless the text is a FITS date, with or without a time.
std::optional<double> mjd_of_date(std::string date);

// ISO 8601, to the millisecond. Empty outside the years 1000 to 9999.
std::optional<std::string> date_of_mjd(double mjd);

}  // namespace uvflow
