// Scratch for transforming columns, which are copied out of an array a strip at a time.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/portable.hpp"

namespace uvflow::cpu {

inline constexpr int strip_width = 8;  // the columns that share a cache line

// Aligned lines that a thread keeps from task to task. One user at a time; contents are undefined.
class Lines {
 public:
  Lines(int count, int length) : blocks_per_line_(divide_up(length, strip_width) | 1) {
    // An odd number of cache lines keeps neighbouring lines out of each other's cache sets.
    thread_local std::vector<Block> storage;
    storage.resize(std::max(storage.size(), static_cast<std::size_t>(count) * blocks_per_line_));
    first_ = storage.data();
  }

  Complex* operator[](int line) const {
    return reinterpret_cast<Complex*>(first_ + line * blocks_per_line_);
  }

 private:
  struct alignas(64) Block {
    Complex values[strip_width];
  };

  std::size_t blocks_per_line_;
  Block* first_;
};

// Rows are too far apart for the hardware to see the pattern.
UVFLOW_INLINE void prefetch_ahead(const Complex* row, std::size_t pitch) {
  __builtin_prefetch(row + 12 * pitch);
}

inline bool is_empty(const Complex* row, int length) {
  const auto* values = reinterpret_cast<const float*>(row);
  constexpr int block = 64;
  for (int first = 0; first < 2 * length; first += block) {
    int occupied = 0;
    for (int i = first; i < std::min(first + block, 2 * length); ++i) occupied |= values[i] != 0;
    if (occupied != 0) return false;
  }
  return true;
}

}  // namespace uvflow::cpu
