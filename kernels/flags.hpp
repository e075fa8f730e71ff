// Applies a flag table to decoded samples.
#pragma once

#include "kernels/decode.hpp"

namespace uvflow {

struct ApplyFlags {
  RawRows raw;
  RowLayout layout;
  DecodedSamples out;

  // Sorted by their start. A row walks back from the last rule that has started; from a rule that
  // has ended it jumps to the nearest earlier one that ends later, or to -1.
  const FlagRule* rules = nullptr;
  const double* starts_jd = nullptr;
  const int* outlasted_by = nullptr;
  int rule_count = 0;
};

// A rule's zero matches every id, and every rule matches rows that carry none.
UVFLOW_INLINE bool id_matches(int wanted, int id) { return wanted == 0 || id == 0 || wanted == id; }

UVFLOW_INLINE bool antennas_match(const FlagRule& rule, const Antennas& antennas) {
  const auto match = [&](int first, int second) {
    return (rule.antenna1 == 0 || rule.antenna1 == first) &&
           (rule.antenna2 == 0 || rule.antenna2 == second);
  };
  return id_matches(rule.subarray, antennas.subarray) &&
         (match(antennas.first, antennas.second) || match(antennas.second, antennas.first));
}

UVFLOW_INLINE void flag_samples(const ApplyFlags& op, const FlagRule& rule, std::uint32_t row) {
  const int per_band = op.layout.channels_per_band;
  const int count = op.out.channel_count.value();
  for (int pol = 0; pol < op.out.pol_count; ++pol) {
    const Mixture& mixture = op.out.mixtures[pol];
    const unsigned used =
        1U << mixture.correlations[0] | 1U << mixture.correlations[mixture.term_count - 1];
    if ((used & rule.correlations) == 0) continue;
    float* weights = op.out.weights[pol] + static_cast<std::size_t>(row) * count;
    for (int band = rule.first_band; band <= lesser(rule.last_band, op.layout.band_count - 1);
         ++band) {
      const int start = band * per_band - op.out.first_channel;
      const int first = greater(0, start + lesser(rule.first_channel, per_band));
      const int last = lesser(count - 1, start + lesser(rule.last_channel, per_band - 1));
      for (int column = first; column <= last; ++column) {
        if (weights[column] > 0) weights[column] = weight_marking(Fate::flag_table);
      }
    }
  }
}

UVFLOW_INLINE void flag_row(const ApplyFlags& op, std::uint32_t row) {
  const double time = op.raw.read(row, op.layout.time_jd);
  const int source = to_id(op.raw.read(row, op.layout.source));
  const int setup = to_id(op.raw.read(row, op.layout.setup));
  const Antennas antennas = read_antennas(op.raw, op.layout, row);
  for (int i = upper_bound(op.starts_jd, op.rule_count, time) - 1; i >= 0;) {
    const FlagRule& rule = op.rules[i];
    const bool ended = rule.last_jd < time;
    if (!ended && id_matches(rule.source, source) && id_matches(rule.setup, setup) &&
        antennas_match(rule, antennas)) {
      flag_samples(op, rule, row);
    }
    i = ended ? op.outlasted_by[i] : i - 1;
  }
}

}  // namespace uvflow
