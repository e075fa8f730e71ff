// One fixed row layout, for inputs whose rows are put together on the host as they are read.
#pragma once

#include <functional>
#include <span>

#include "pipeline/visibility_input.hpp"

namespace uvflow {

// The three parts of a row. Scans for times, fields and set-ups read only the first.
enum PackedPart : int { index_part, baseline_part, samples_part };

struct PackedIndex {
  double time_jd;
  std::int32_t field, setup;
};

struct PackedBaseline {
  double u_s, v_s, w_s;
  std::int32_t antenna1, antenna2;
};

struct PackedSample {
  float re, im, weight;
};

// Fills whole rows from the one given on. Several threads call it at once, each for a few MiB.
template <typename Element>
using Packer = std::function<void(std::size_t first_row, std::span<Element>)>;

struct RowPackers {
  Packer<PackedIndex> index;
  Packer<PackedBaseline> baseline;
  Packer<PackedSample> samples;  // [row][channel][correlation]
};

RowLayout packed_layout(std::size_t channel_count, std::size_t correlation_count);

// Sets the layout and the parts of an input that has its set-ups and correlations. Every row has
// room for the longest set-up. Throws Error for more set-ups than the pipeline can tell apart.
void attach_packers(VisibilityInput& input, RowPackers packers);

}  // namespace uvflow
