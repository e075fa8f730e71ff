// Explicit vectors, for the loops over taps that a compiler would not find.
#pragma once

#include <cstring>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/portable.hpp"

namespace uvflow::cpu {

template <int lanes>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Type __attribute__((vector_size(4 * lanes)));
};

// At any alignment.
template <typename Floats>
Floats load(const float* from) {
  Floats values;
  memcpy(&values, from, sizeof values);
  return values;
}

template <typename Floats>
void store(const Floats& values, float* to) {
  memcpy(to, &values, sizeof values);
}

template <int lanes>
float total_of(const typename Vector<lanes>::Type& values) {
  if constexpr (lanes == 2) {
    return values[0] + values[1];
  } else {
    typename Vector<lanes / 2>::Type halves[2];
    memcpy(halves, &values, sizeof values);
    return total_of<lanes / 2>(halves[0] + halves[1]);
  }
}

// Coefficients are [power][tap].
template <typename Floats, int size, int count>
void evaluate_taps(const float (&coefficients)[size][count], float phase, float* taps) {
  for (std::size_t first = 0; first < count; first += sizeof(Floats) / sizeof(float)) {
    auto sum = load<Floats>(&coefficients[size - 1][first]);
    UVFLOW_UNROLL
    for (int power = size - 2; power >= 0; --power) {
      sum = sum * phase + load<Floats>(&coefficients[power][first]);
    }
    store(sum, taps + first);
  }
}

}  // namespace uvflow::cpu
