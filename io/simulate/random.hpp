// Seeded random numbers. The standard library's distributions differ between platforms; these
// don't.
#pragma once

#include <complex>
#include <cstdint>

#include "kernels/portable.hpp"

namespace uvflow::simulate {

// SplitMix64. A seed's streams are independent, so threads can draw in any order.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  // In [low, high).
  double uniform(double low = 0, double high = 1) {
    state_ += 0x9e3779b97f4a7c15;
    return low + (high - low) * static_cast<double>(mix(state_) >> 11) * 0x1p-53;
  }

  std::complex<double> in_unit_disc() {
    while (true) {
      const std::complex<double> point{uniform(-1, 1), uniform(-1, 1)};
      if (const double squared = std::norm(point); squared > 0 && squared < 1) return point;
    }
  }

  // Both parts have unit variance (Marsaglia's polar method).
  std::complex<double> normal_pair() {
    const std::complex<double> point = in_unit_disc();
    const double squared = std::norm(point);
    return point * std::sqrt(-2 * std::log(squared) / squared);
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

}  // namespace uvflow::simulate
