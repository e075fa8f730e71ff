#pragma once

#include "kernels/portable.hpp"

namespace uvflow {

// An interpolating kernel. Tap j's weight is a polynomial in the sample's phase within its cell,
// which runs from -1 to 1. Taps from `support` on are zero.
template <int max_taps>
struct Taps {
  static constexpr int size = 8;
  int support = 1;
  alignas(16) float coefficients[size][max_taps] = {{1}};  // [power][tap], so taps vectorise

  [[nodiscard]] UVFLOW_INLINE float tap(int j, float phase) const {
    float sum = coefficients[size - 1][j];
    UVFLOW_UNROLL
    for (int power = size - 2; power >= 0; --power) sum = sum * phase + coefficients[power][j];
    return sum;
  }

  // Taps j and support - 1 - j of a symmetric kernel, for the price of one.
  UVFLOW_INLINE void tap_pair(int j, float phase, float& near, float& far) const {
    float even = coefficients[size - 2][j];
    float odd = coefficients[size - 1][j];
    UVFLOW_UNROLL
    for (int power = size - 4; power >= 0; power -= 2) {
      even = even * (phase * phase) + coefficients[power][j];
      odd = odd * (phase * phase) + coefficients[power + 1][j];
    }
    near = even + odd * phase;
    far = even - odd * phase;
  }
};

struct AxisPosition {
  int cell;  // of the first tap
  float phase;
};

}  // namespace uvflow
