#pragma once

#include "kernels/portable.hpp"

namespace uvflow {

template <int size>
struct Polynomial {
  float coefficients[size] = {};  // of x⁰ first

  UVFLOW_INLINE float operator()(float x) const {
    float sum = coefficients[size - 1];
    UVFLOW_UNROLL
    for (int power = size - 2; power >= 0; --power) sum = sum * x + coefficients[power];
    return sum;
  }
};

// Undoes the taper that a gridding kernel leaves on the image. Its argument runs from -1 at one
// edge of the image to 1 at the other.
struct TaperCorrection {
  static constexpr int size = 12;
  Polynomial<size> of_square{{1}};

  UVFLOW_INLINE float operator()(float x) const { return of_square(x * x); }
};

// exp(2πi turns).
UVFLOW_INLINE Complex phasor(float turns) {
#ifdef __CUDA_ARCH__
  Complex result;
  sincospif(2 * turns, &result.im, &result.re);
  return result;
#else
  // The C library's sine does not vectorise. These are Taylor series for half the angle.
  const float half = static_cast<float>(pi) * (turns - rintf(turns));
  constexpr Polynomial<7> sine{
      {1, -1 / 6.F, 1 / 120.F, -1 / 5040.F, 1 / 362880.F, -1 / 39916800.F, 1 / 6227020800.F}};
  constexpr Polynomial<7> cosine{
      {1, -1 / 2.F, 1 / 24.F, -1 / 720.F, 1 / 40320.F, -1 / 3628800.F, 1 / 479001600.F}};
  const Complex root{cosine(half * half), half * sine(half * half)};
  return root * root;
#endif
}

}  // namespace uvflow
