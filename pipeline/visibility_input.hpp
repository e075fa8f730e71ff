// Visibilities, as the pipeline takes them from a file or from memory.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/row_layout.hpp"
#include "pipeline/polarisation.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

struct Channel {
  double frequency_hz = 0;
  double width_hz = 0;  // never negative; zero if unknown
};

// The channels of every band, band after band. Where rows have room for more, the rest is padding.
struct FrequencySetup {
  int id = 1;
  std::vector<Channel> channels;
};

// One phase centre of an observation.
struct SkyField {
  int id = 1;
  std::string name;
  double ra_deg = 0;
  double dec_deg = 0;
  std::vector<double> band_offset_hz;  // added to each band's frequencies; may be empty
};

struct VisibilityInput {
  std::size_t row_count = 0;
  std::vector<Records> parts;  // a record is a row; at most max_row_parts
  RowLayout layout;
  std::vector<Pol> correlations;  // at most four
  StokesConvention convention = StokesConvention::mean;
  std::vector<FrequencySetup> setups;  // at least one; a single one serves every row
  std::vector<SkyField> fields;        // may lack some of the ids that rows carry
  std::vector<FlagRule> flags;
  std::vector<int> omitted_fields;    // ids whose rows split_by_field leaves out
  std::uint64_t padding_samples = 0;  // of rows × channel_count(); split_by_field counts them

  // Of the longest set-up.
  [[nodiscard]] std::size_t channel_count() const {
    std::size_t most = 0;
    for (const FrequencySetup& setup : setups) most = std::max(most, setup.channels.size());
    return most;
  }
};

}  // namespace uvflow
