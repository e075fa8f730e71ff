#include "io/report/preview/stretch.hpp"

#include <algorithm>
#include <cmath>

namespace uvflow::preview {

Stretch::Stretch(const Thumbnail& thumbnail, bool symmetric)
    : centre_(symmetric ? 0 : thumbnail.median) {
  const double reach = std::max(std::abs(thumbnail.least), std::abs(thumbnail.greatest));
  double least = symmetric ? -reach : thumbnail.least;
  double greatest = symmetric ? reach : thumbnail.greatest;
  if (least == greatest) {
    const double padding = reach > 0 ? reach : 1;
    least -= padding;
    greatest += padding;
  }
  // The floor serves images with no noise, such as models, and keeps rounding errors dark.
  softening_ = std::max(3 * thumbnail.cell_noise, 1e-4 * (greatest - least));
  low_ = compressed(least);
  high_ = compressed(greatest);
}

double Stretch::compressed(double value) const {
  return std::asinh((value - centre_) / softening_);
}

double Stretch::position_of(double value) const {
  return (compressed(value) - low_) / (high_ - low_);
}

double Stretch::value_at(double position) const {
  return centre_ + softening_ * std::sinh(std::lerp(low_, high_, position));
}

double roundest_between(double low, double high) {
  if (low <= 0 && high >= 0) return 0;
  if (high < 0) return -roundest_between(-high, -low);
  double decade = std::pow(10, std::floor(std::log10(high)));
  for (int digits = 0; digits < 9; ++digits, decade /= 10) {
    for (const double step : {10 * decade, 5 * decade, 2 * decade}) {
      const double multiple = std::ceil(low / step) * step;
      if (multiple <= high) return multiple;
    }
  }
  return low;
}

}  // namespace uvflow::preview
