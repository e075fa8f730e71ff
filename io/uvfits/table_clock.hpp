// AIPS tables count time in days from 0 h on a reference date; rows carry Julian dates.
#pragma once

#include "io/uvfits/table.hpp"
#include "kernels/row_layout.hpp"

namespace uvflow::uvfits {

class TableClock {
 public:
  // Takes the header's DATE-OBS and the rows' DATE, and moves to another HDU. Throws Error if the
  // reference date cannot be known.
  TableClock(FitsReader& fits, const Extensions& extensions, const std::string& observation_date,
             const Parameter& row_time_jd);

  // The bounds of what a row may say, after its rounding and the table's, for that time in a table.
  [[nodiscard]] double earliest_jd(double days) const;
  [[nodiscard]] double latest_jd(double days) const;

 private:
  [[nodiscard]] double rounding_days(double days) const;

  Parameter row_time_jd_;
  double row_zero_jd_ = 0;
  double reference_jd_ = 0;
};

}  // namespace uvflow::uvfits
