// The rows of a set's main table, read column by column and packed.
#pragma once

#include "io/combine/transcoder.hpp"
#include "io/ms/subtables.hpp"

namespace uvflow::ms {

class MainRows {
 public:
  // `packed` has its set-ups and correlations.
  MainRows(std::unique_ptr<Table> set, std::string data_column, const Windows& windows,
           const VisibilityInput& packed);

  [[nodiscard]] bool uses_weight_spectrum() const { return uses_weight_spectrum_; }

  void pack_index(std::size_t first_row, std::span<PackedIndex> rows) const;
  void pack_baselines(std::size_t first_row, std::span<PackedBaseline> rows) const;
  void pack_samples(std::size_t first_row, std::span<PackedSample> samples) const;

 private:
  // Windows that have the same form can be read together.
  struct Form {
    std::vector<Pol> correlations;
    std::size_t channel_count;
    std::optional<Transcoder> transcoder;  // unless its correlations are the packed ones
  };

  [[nodiscard]] const Form& form_of(int description) const;
  void pack_run(RowRange rows, const Form& form, std::span<PackedSample> samples) const;
  // In the rows' own correlations, `row_stride` samples apart.
  void read_samples(RowRange rows, const Shape& shape, PackedSample* samples,
                    std::size_t row_stride) const;

  std::unique_ptr<Table> set_;
  std::string data_column_;
  bool uses_weight_spectrum_;
  std::size_t row_samples_;  // as packed
  std::vector<Form> forms_;
  std::map<int, std::size_t> form_indices_;  // by DATA_DESC_ID
};

}  // namespace uvflow::ms
