// Compiles a loop once for each instruction set, and picks one at run time.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/portable.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow::cpu {

// How many floats a vector register holds.
template <int count>
using Lanes = std::integral_constant<int, count>;

// A part at a time, as copying a whole struct does not vectorise.
UVFLOW_INLINE void assign(Complex& to, Complex value) {
  to.re = value.re;
  to.im = value.im;
}

// As one word, which vectorises in any order.
UVFLOW_INLINE void copy(const Complex& from, Complex& to) { memcpy(&to, &from, sizeof to); }

#ifdef __x86_64__
template <typename Body>
__attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma"), flatten)) void with_avx512(
    const Body& body) {
  body(Lanes<16>{});
}

template <typename Body>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const Body& body) {
  body(Lanes<8>{});
}
#endif

// Calls body(Lanes<N>), with everything that it calls inlined into it.
template <typename Body>
void vectorised(const Body& body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    return with_avx512(body);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(body);
#endif
  body(Lanes<4>{});
}

// Calls body(first, end) over [0, count), vectorised, in tasks worth a hand-over between threads.
template <typename Body>
void for_each_range(ThreadPool& pool, std::size_t count, std::size_t elements_each,
                    const Body& body) {
  constexpr std::size_t elements_per_task = 1 << 16;
  pool.for_ranges(count, elements_per_task / elements_each + 1,
                  [&](std::size_t first, std::size_t end) {
                    vectorised([&](auto /*lanes*/) { body(first, end); });
                  });
}

}  // namespace uvflow::cpu
