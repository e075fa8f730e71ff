// Some of the parameters of rows, read on the host.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/decode.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow {

// Reads rows whole, or where they are long, only as far as the parameters reach.
class RowHeads {
 public:
  RowHeads(const VisibilityInput& input, std::span<const Parameter> parameters) : input_(input) {
    constexpr std::size_t long_row_bytes = 2048;
    for (const Parameter& parameter : parameters) {
      for (const Field& field : std::span(parameter.terms, parameter.term_count)) {
        const std::size_t row_bytes = input.parts.at(field.part).record_bytes;
        const std::size_t reach = field.offset_bytes + size_of(field.encoding.type);
        std::size_t& stride = raw_.strides[field.part];
        stride = std::max(stride, row_bytes > long_row_bytes ? reach : row_bytes);
      }
    }
  }

  const RawRows& read(std::size_t first_row, std::size_t count) {
    for (std::size_t part = 0; part < input_.parts.size(); ++part) {
      const Records& records = input_.parts[part];
      const std::size_t stride = raw_.strides[part];
      const std::size_t rows_per_read = stride == records.record_bytes ? count : 1;
      bytes_[part].resize(count * stride);
      raw_.parts[part] = bytes_[part].data();
      for (std::size_t row = 0; row < count && stride > 0; row += rows_per_read) {
        read_records(records, (first_row + row) * records.record_bytes,
                     std::span(bytes_[part]).subspan(row * stride, rows_per_read * stride));
      }
    }
    return raw_;
  }

 private:
  const VisibilityInput& input_;
  RawRows raw_;
  std::array<std::vector<std::byte>, max_row_parts> bytes_;
};

}  // namespace uvflow
