// From samples of any layout, in any correlations, to packed samples in those that all rows share.
#pragma once

#include <string>
#include <vector>

#include "io/combine/packed_rows.hpp"
#include "kernels/flags.hpp"

namespace uvflow {

struct NamedCorrelations {
  std::string name;  // of the rows that have them, for messages
  std::vector<Pol> correlations;
};

// Every correlation that some rows have or, where their feeds differ in kind, every Stokes
// parameter that some give. Notes what each lacks, and throws Error if that is everything.
std::vector<Pol> shared_correlations(std::span<const NamedCorrelations> sets,
                                     std::vector<std::string>& notes);

class Transcoder {
 public:
  // Neither input needs rows or parts. Channels keep their places.
  Transcoder(const VisibilityInput& from, const VisibilityInput& to);

  // Applies the flag table too. Samples that the rows lack get no weight.
  void pack(const RawRows& raw, std::span<PackedSample> samples) const;

 private:
  void apply_flags(const RawRows& raw, const DecodedSamples& decoded) const;

  RowLayout layout_;
  std::vector<FlagRule> rules_;      // sorted by their start
  DecodedSamples wanted_;            // the correlations that can be formed
  std::vector<std::size_t> places_;  // of each of those among all
  std::size_t out_channels_;
  std::size_t out_correlations_;
};

}  // namespace uvflow
