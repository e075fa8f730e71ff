// Decoded visibilities, as they stay on the device between passes.
#pragma once

#include "kernels/sample_fate.hpp"
#include "kernels/split_float.hpp"

namespace uvflow {

inline constexpr int max_polarisations = 4;

struct alignas(16) Row {
  Split u_s, v_s, w_s;
  int first_frame;  // of its interval, or -1 if it is not selected
  std::uint16_t setup;
  Fate fate;
  std::uint8_t padding;  // zeroed with the rest, as a GPU loads it along with the fate
};

struct alignas(16) RowChannel {
  Split frequency_hz;
  int frame;  // within an interval, or -1 if it is not selected
};

// An unusable sample keeps the reason in place of its weight.
UVFLOW_INLINE float weight_marking(Fate fate) { return -static_cast<float>(fate); }
UVFLOW_INLINE Fate fate_marked_by(float weight) {
  return weight > 0 ? Fate::used : static_cast<Fate>(static_cast<int>(-weight));
}

// Division of numbers below 2³¹ by a constant, as a multiplication.
class Divisor {
 public:
  Divisor(std::uint32_t value = 1) : value_(value) {
    while ((std::uint64_t{1} << shift_) < value) ++shift_;
    multiplier_ =
        static_cast<std::uint32_t>(divide_up<std::uint64_t>(1ULL << (31 + shift_), value));
  }

  [[nodiscard]] UVFLOW_INLINE std::uint32_t value() const { return value_; }
  [[nodiscard]] UVFLOW_INLINE std::uint32_t quotient(std::uint32_t dividend) const {
    // The high word of a product is one instruction.
    return static_cast<std::uint32_t>(std::uint64_t{2 * dividend} * multiplier_ >> 32) >> shift_;
  }

 private:
  std::uint32_t value_;
  std::uint32_t multiplier_ = 0;
  std::uint32_t shift_ = 0;
};

// One sample's place in the sky's Fourier transform, in the output, and in memory.
struct Sample {
  Split u, v, w;  // wavelengths
  int frame;      // counted from the view's first, or -1 if it is not one of the view's
  std::uint32_t element;
};

// Some rows × some channels of the decoded block, and the frames that they are to be imaged into.
// Samples are numbered row after row.
struct SampleView {
  const Row* rows = nullptr;
  const RowChannel* channels = nullptr;  // [setup][setup_stride]
  std::uint32_t setup_stride = 0;
  std::uint32_t row_count = 0;
  Divisor channel_count;
  std::uint32_t row_stride = 0;  // elements of `values` and `weights`

  int pol_count = 0;
  Complex* values[max_polarisations] = {};
  float* weights[max_polarisations] = {};

  int first_frame = 0;
  int frame_count = 0;

  [[nodiscard]] UVFLOW_INLINE std::uint32_t size() const {
    return row_count * channel_count.value();
  }

  [[nodiscard]] UVFLOW_INLINE Sample at(std::uint32_t row_index, std::uint32_t column) const {
    const Row row = rows[row_index];
    const RowChannel channel = channels[row.setup * setup_stride + column];
    const int frame = row.first_frame + channel.frame - first_frame;
    const bool selected = (row.first_frame | channel.frame | frame) >= 0 && frame < frame_count;
    return {row.u_s * channel.frequency_hz, row.v_s * channel.frequency_hz,
            row.w_s * channel.frequency_hz, selected ? frame : -1, row_index * row_stride + column};
  }

  [[nodiscard]] UVFLOW_INLINE Sample at(std::uint32_t number) const {
    const std::uint32_t row = channel_count.quotient(number);
    return at(row, number - row * channel_count.value());
  }
};

}  // namespace uvflow
