#pragma once

#include "io/report/preview/thumbnail.hpp"

namespace uvflow::preview {

// Maps values to positions from 0 to 1 along a colour bar by asinh: linear within the noise and
// logarithmic beyond it. The bar spans every value of the plane, so nothing is clipped.
class Stretch {
 public:
  // A symmetric stretch has zero in its middle. The thumbnail must have a finite pixel.
  Stretch(const Thumbnail& thumbnail, bool symmetric);

  [[nodiscard]] double position_of(double value) const;
  [[nodiscard]] double value_at(double position) const;

 private:
  [[nodiscard]] double compressed(double value) const;

  double centre_;
  double softening_;
  double low_;  // the bar's ends, compressed
  double high_;
};

// The number from `low` to `high` that is quickest to read, such as 0, 100, 0.5 or 1.2.
double roundest_between(double low, double high);

}  // namespace uvflow::preview
