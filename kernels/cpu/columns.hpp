// Short arrays of native numbers, over which the maths vectorises whatever an input's layout.
#pragma once

#include <array>

#include "kernels/encoding.hpp"

namespace uvflow::cpu {

inline constexpr int column_length = 256;
inline constexpr int least_vector_length = 16;  // that repays setting a loop up

template <typename T, int length = column_length>
struct alignas(64) Column : std::array<T, length> {};

// Calls body(i) for each i below `count`, in any order. Unlike a plain loop's, its branches do not
// keep it from vectorising.
template <typename Body>
UVFLOW_INLINE void for_each_lane(int count, const Body& body) {
#pragma omp simd
  for (int i = 0; i < count; ++i) body(i);
}

template <typename Step>
void copy_spaced(const float* __restrict from, Step step, int count, float* __restrict to) {
  for (int i = 0; i < count; ++i) to[i] = from[i * step];
}

// `plain` is as for decode_float.
inline void unpack(const std::byte* first, std::size_t stride, const Encoding& encoding, bool plain,
                   int count, float* to) {
  if (!plain) {
    for (int i = 0; i < count; ++i) to[i] = decode_float<false>(first + i * stride, encoding);
    return;
  }
  const auto* floats = reinterpret_cast<const float*>(first);
  switch (const std::size_t step = stride / sizeof(float)) {
    case 1: copy_spaced(floats, std::integral_constant<int, 1>{}, count, to); break;
    case 2: copy_spaced(floats, std::integral_constant<int, 2>{}, count, to); break;
    case 3: copy_spaced(floats, std::integral_constant<int, 3>{}, count, to); break;
    default: copy_spaced(floats, step, count, to);
  }
  if (encoding.order == ByteOrder::native) return;
  for (int i = 0; i < count; ++i) to[i] = reorder(to[i], ByteOrder::big_endian);
}

}  // namespace uvflow::cpu
