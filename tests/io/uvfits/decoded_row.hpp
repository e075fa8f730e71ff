// Reads a row by its layout, as the kernels do.
#pragma once

#include <complex>
#include <vector>

#include "pipeline/visibility_input.hpp"

namespace uvflow::test {

class DecodedRow {
 public:
  DecodedRow(const VisibilityInput& input, std::size_t row)
      : layout_(input.layout), bytes_(input.parts.at(0).record_bytes) {
    input.parts[0].read(row * bytes_.size(), bytes_);
  }

  double operator[](const Parameter& parameter) const {
    double sum = 0;
    for (const Field& term : std::span(parameter.terms, parameter.term_count)) sum += at(term, 0);
    return sum;
  }

  [[nodiscard]] std::complex<double> value(int band, int channel, int correlation) const {
    const std::size_t offset = offset_in(layout_.values, band, channel, correlation);
    const double scale = layout_.value_scale.present() ? (*this)[layout_.value_scale] : 1;
    return scale * std::complex(at(layout_.values.first, offset),
                                at(layout_.values.first, offset + layout_.imaginary_offset_bytes));
  }

  [[nodiscard]] double weight(int band, int channel, int correlation) const {
    if (!layout_.has_weights) return 1;
    return at(layout_.weights.first, offset_in(layout_.weights, band, channel, correlation));
  }

 private:
  static std::size_t offset_in(const SampleArray& array, int band, int channel, int correlation) {
    return band * array.band_stride + channel * array.channel_stride +
           correlation * array.correlation_stride;
  }

  [[nodiscard]] double at(const Field& field, std::size_t offset) const {
    const std::size_t start = field.offset_bytes + offset;
    static_cast<void>(bytes_.at(start + size_of(field.encoding.type) - 1));  // all within the row
    return decode(&bytes_[start], field.encoding);
  }

  const RowLayout& layout_;
  std::vector<std::byte> bytes_;
};

}  // namespace uvflow::test
