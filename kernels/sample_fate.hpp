#pragma once

namespace uvflow {

// What happened to a sample. One with several faults counts under the first that applies.
enum class Fate : unsigned char {
  used,
  not_selected,  // another field, time or channel
  autocorrelation,
  flagged,  // its weight is zero, negative or not finite
  not_finite,
  flag_table,
  outside_uv_range,
  beyond_pixel_limit,  // |u| or |v| is at least 1 / (2 × pixel size)
};

inline constexpr int fate_count = 8;

}  // namespace uvflow
