// The rows of one of the inputs that are combined.
#pragma once

#include "io/combine/transcoder.hpp"

namespace uvflow {

class MemberRows {
 public:
  // `setup_ids` has the id in `whole` of each of the member's set-ups.
  MemberRows(VisibilityInput member, const VisibilityInput& whole, std::vector<int> setup_ids);

  [[nodiscard]] std::size_t row_count() const { return input_.row_count; }

  // Rows count from the member's first.
  void pack(std::size_t first_row, std::span<PackedIndex> rows) const;
  void pack(std::size_t first_row, std::span<PackedBaseline> rows) const;
  void pack(std::size_t first_row, std::span<PackedSample> samples) const;

 private:
  VisibilityInput input_;
  std::vector<int> setup_ids_;
  Transcoder transcoder_;
  std::size_t row_samples_;  // as packed
};

// The longest spacing among a few thousand rows, spread through the input.
double sample_max_uv_wavelengths(const VisibilityInput& input);

}  // namespace uvflow
