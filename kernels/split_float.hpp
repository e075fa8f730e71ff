// A float places a sample on a large grid only to 1e-3 of a cell, and doubles are slow on most
// GPUs. So coordinates are sums of two floats, multiplied with fused operations.
#pragma once

#include "kernels/encoding.hpp"

namespace uvflow {

struct Split {
  float high = 0;
  float low = 0;
};

UVFLOW_INLINE Split split(double value) {
  // Masking, not a round trip through float, which GCC 12's vectoriser wrongly removes.
  const auto high = from_bits<double>(from_bits<std::uint64_t>(value) >> 29 << 29);
  return {static_cast<float>(high), static_cast<float>(value - high)};
}

// a × b + addend. Accurate relative to the result, even where the addend cancels the product.
UVFLOW_INLINE float multiply_add(Split a, Split b, float addend) {
  return fmaf(a.high, b.high, addend) + fmaf(a.high, b.low, a.low * b.high);
}

UVFLOW_INLINE Split operator*(Split a, Split b) {
  const float high = a.high * b.high;
  return {high, multiply_add(a, b, -high)};
}

UVFLOW_INLINE Split negate_if(bool negate, Split a) {
  return {negate ? -a.high : a.high, negate ? -a.low : a.low};
}

// floor(a × b), exactly.
UVFLOW_INLINE int floor_of_product(Split a, Split b) {
  const float near = floorf(a.high * b.high);
  return static_cast<int>(near + floorf(multiply_add(a, b, -near)));
}

// a × b less the nearest whole number.
UVFLOW_INLINE float fraction_of_product(Split a, Split b) {
  return multiply_add(a, b, -rintf(a.high * b.high));
}

}  // namespace uvflow
