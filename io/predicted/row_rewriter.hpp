// The form that predicted rows take, and the way there from the input's.
#pragma once

#include <span>

#include "io/predicted/card_list.hpp"
#include "io/uvfits/row_format.hpp"
#include "kernels/decode.hpp"

namespace uvflow {

enum class PredictMode : std::uint8_t { replace, subtract };

// Samples become unscaled floats, with a weight each where they were compressed. Random groups
// have one type for everything, so they take float64 where float32 would round their parameters.
class RowRewriter {
 public:
  // Finds the rows of a file that read_visibilities accepts, and leaves their HDU current.
  explicit RowRewriter(FitsReader& fits);

  [[nodiscard]] const uvfits::RowFormat& input() const { return from_; }
  [[nodiscard]] const uvfits::RowFormat& output() const { return to_; }
  [[nodiscard]] const RowLayout& input_layout() const { return from_layout_; }
  [[nodiscard]] std::size_t samples_per_row() const;

  void edit_header(CardList& cards) const;
  // Whole rows. An empty model is zero.
  void rewrite(std::span<const std::byte> rows, std::span<const Complex> model, PredictMode mode,
               std::byte* output) const;

 private:
  void plan_output();
  void copy_parameters(const std::byte* from, std::byte* to) const;
  template <bool plain>
  void rewrite_samples(const std::byte* from, const Complex* model, PredictMode mode,
                       std::byte* to) const;

  uvfits::RowFormat from_, to_;
  RowLayout from_layout_, to_layout_;
  int array_column_ = 0;  // of a table; zero for random groups
  int correlation_count_ = 0;
  std::size_t trailing_bytes_ = 0;  // of the columns that follow the array
};

}  // namespace uvflow
