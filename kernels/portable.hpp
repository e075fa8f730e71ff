// What host and device code share: the function qualifier and a plain complex number.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

// Forced inlining also lets the CPU back end compile the maths once per instruction set.
#ifdef __CUDACC__
#define UVFLOW_INLINE __host__ __device__ __forceinline__
#else
#define UVFLOW_INLINE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define UVFLOW_UNROLL _Pragma("unroll")
#define UVFLOW_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define UVFLOW_UNROLL
#define UVFLOW_NO_UNROLL
#else
#define UVFLOW_UNROLL _Pragma("GCC unroll 16")
#define UVFLOW_NO_UNROLL
#endif

namespace uvflow {

inline constexpr double pi = 3.14159265358979323846;
inline constexpr double light_speed_m_s = 299792458;

// Laid out as std::complex<float>, cufftComplex and fftwf_complex.
struct alignas(8) Complex {
  float re;
  float im;
};

UVFLOW_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
UVFLOW_INLINE Complex operator*(Complex a, float b) { return {a.re * b, a.im * b}; }
UVFLOW_INLINE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
UVFLOW_INLINE Complex conj(Complex a) { return {a.re, -a.im}; }

// A comparison, unlike std::isfinite, vectorises everywhere. It is false for NaN.
UVFLOW_INLINE bool is_finite(float x) { return fabsf(x) < INFINITY; }

// Unlike std::min and std::max, these are callable on the device.
template <typename T>
UVFLOW_INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
UVFLOW_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

#ifdef __CUDA_ARCH__
// One instruction, not two. They differ from the above only where `a` is NaN.
UVFLOW_INLINE float lesser(float a, float b) { return fminf(a, b); }
UVFLOW_INLINE float greater(float a, float b) { return fmaxf(a, b); }
#endif

// Wraps an index in [-size, 2 size) into [0, size).
UVFLOW_INLINE int wrap(int index, int size) {
  return index + (index < 0 ? size : 0) - (index >= size ? size : 0);
}

template <typename T>
UVFLOW_INLINE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
UVFLOW_INLINE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace uvflow
