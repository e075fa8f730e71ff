// Every row of an input, read into memory by its layout, and a check on refusals.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <complex>

#include "kernels/decode.hpp"
#include "kernels/error.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow::test {

class WholeInput {
 public:
  explicit WholeInput(const VisibilityInput& input) : layout(input.layout) {
    for (std::size_t part = 0; part < input.parts.size(); ++part) {
      raw_.strides[part] = input.parts[part].record_bytes;
      bytes_[part].resize(input.row_count * raw_.strides[part]);
      input.parts[part].read(0, bytes_[part]);
      raw_.parts[part] = bytes_[part].data();
    }
  }
  WholeInput(const WholeInput&) = delete;
  WholeInput& operator=(const WholeInput&) = delete;

  [[nodiscard]] double at(std::size_t row, const Parameter& parameter) const {
    return raw_.read(row, parameter);
  }

  // Channels count through every band.
  [[nodiscard]] std::complex<double> value(std::size_t row, int channel, int correlation) const {
    const std::byte* real = locate(row, layout.values, channel, correlation);
    const Encoding& encoding = layout.values.first.encoding;
    const double scale = layout.value_scale.present() ? at(row, layout.value_scale) : 1;
    return {scale * decode(real, encoding),
            scale * decode(real + layout.imaginary_offset_bytes, encoding)};
  }

  [[nodiscard]] double weight(std::size_t row, int channel, int correlation) const {
    if (!layout.has_weights) return 1;
    return decode(locate(row, layout.weights, channel, correlation), layout.weights.first.encoding);
  }

  [[nodiscard]] std::span<const std::byte> bytes(std::size_t part) const { return bytes_.at(part); }

  const RowLayout layout;

 private:
  [[nodiscard]] const std::byte* locate(std::size_t row, const SampleArray& array, int channel,
                                        int correlation) const {
    return raw_.at(row, array, channel / layout.channels_per_band,
                   channel % layout.channels_per_band, correlation);
  }

  std::array<std::vector<std::byte>, max_row_parts> bytes_;
  RawRows raw_;
};

inline testing::AssertionResult fails_with(const std::string& cause,
                                           const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    if (std::string(error.what()).find(cause) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "refused with: " << error.what();
  }
  return testing::AssertionFailure() << "not refused";
}

inline bool mentions(const std::vector<std::string>& notes, const std::string& text) {
  return std::any_of(notes.begin(), notes.end(),
                     [&](const std::string& note) { return note.find(text) != std::string::npos; });
}

}  // namespace uvflow::test
