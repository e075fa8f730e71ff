// How a row of visibilities is stored: one baseline at one time, with every band and channel.
#pragma once

#include "kernels/encoding.hpp"

namespace uvflow {

inline constexpr int max_row_parts = 3;

// One value a row, which writers may split over several fields to gain precision.
struct Parameter {
  static constexpr int max_terms = 3;
  int term_count = 0;  // zero when the input lacks it
  Field terms[max_terms];

  [[nodiscard]] UVFLOW_INLINE bool present() const { return term_count > 0; }
};

// An array within a row. `first` is band 0, channel 0, correlation 0; strides are in bytes.
struct SampleArray {
  Field first;
  std::size_t correlation_stride = 0;
  std::size_t channel_stride = 0;
  std::size_t band_stride = 0;
};

struct RowLayout {
  Parameter u_s, v_s, w_s;  // light travel time, in the frame of the SIN projection
  Parameter time_jd;
  Parameter baseline;  // 256 a1 + a2 + (subarray - 1) / 100, or 2048 a1 + a2 + 65536
  Parameter antenna1, antenna2, subarray;  // preferred to `baseline` where present
  Parameter source;                        // matches SkyField::id
  Parameter setup;                         // matches FrequencySetup::id
  Parameter value_scale;                   // multiplies the row's values

  SampleArray values;                      // the real parts
  std::size_t imaginary_offset_bytes = 4;  // from a real part to its imaginary part
  bool has_weights = false;                // without weights, every sample weighs 1
  SampleArray weights;                     // all strides are zero for one weight a row

  int band_count = 1;
  int channels_per_band = 1;
};

// Flags the samples that match every member. Zero matches any id, and ranges include both ends.
struct FlagRule {
  double first_jd = -INFINITY;
  double last_jd = INFINITY;
  int source = 0;
  int subarray = 0;
  int setup = 0;
  int antenna1 = 0;  // with antenna2 zero: every baseline of this antenna
  int antenna2 = 0;
  int first_band = 0;  // bands and channels count from 0
  int last_band = INT32_MAX;
  int first_channel = 0;
  int last_channel = INT32_MAX;
  std::uint32_t correlations = ~0U;  // bit n is the input's correlation n
};

}  // namespace uvflow
