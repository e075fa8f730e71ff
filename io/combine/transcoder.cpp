#include "io/combine/transcoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

enum class Basis : std::uint8_t { stokes, circular, linear };

Basis basis_of(Pol pol) {
  if (pol > Pol::none) return Basis::stokes;
  return pol >= Pol::LR ? Basis::circular : Basis::linear;
}

bool contains(std::span<const Pol> pols, Pol pol) {
  return std::find(pols.begin(), pols.end(), pol) != pols.end();
}

bool can_give(std::span<const Pol> correlations, Pol pol) {
  return contains(correlations, pol) || contains(formable_polarisations(correlations), pol);
}

std::vector<Pol> union_of(std::span<const NamedCorrelations> sets) {
  std::vector<Pol> all;
  for (const NamedCorrelations& set : sets) {
    for (const Pol pol : set.correlations) {
      if (!contains(all, pol)) all.push_back(pol);
    }
  }
  return all;
}

std::vector<Pol> stokes_given_by(std::span<const NamedCorrelations> sets) {
  std::vector<Pol> stokes{Pol::I, Pol::Q, Pol::U, Pol::V};
  std::erase_if(stokes, [&](Pol pol) {
    return std::none_of(sets.begin(), sets.end(),
                        [&](const auto& set) { return can_give(set.correlations, pol); });
  });
  return stokes;
}

Mixture mixture_for(Pol pol, const VisibilityInput& from, StokesConvention convention) {
  const auto found = std::find(from.correlations.begin(), from.correlations.end(), pol);
  if (found == from.correlations.end()) {
    const auto terms = recipe_for(pol, from.correlations, from.convention).terms;
    return {2, {terms[0].correlation, terms[1].correlation}, {terms[0].factor, terms[1].factor}};
  }
  // Hands that sum to Stokes I are half those that average to it.
  float scale = 1;
  if (basis_of(pol) != Basis::stokes && from.convention != convention) {
    scale = convention == StokesConvention::mean ? 2 : 0.5F;
  }
  return {1, {static_cast<int>(found - from.correlations.begin())}, {{scale, 0}}};
}

template <bool plain>
void decode_all(const DecodeSamples op) {
  for (std::uint32_t row = 0; row < op.raw.count; ++row) {
    for (std::uint32_t column = 0; column < op.out.channel_count.value(); ++column) {
      decode_sample<plain>(op, row, column);
    }
  }
}

// A value that was not finite must be counted as such when it is decoded again.
PackedSample packed(Complex value, float weight) {
  if (weight == weight_marking(Fate::not_finite)) return {NAN, NAN, 1};
  return {value.re, value.im, weight};
}

}  // namespace

std::vector<Pol> shared_correlations(std::span<const NamedCorrelations> sets,
                                     std::vector<std::string>& notes) {
  std::vector<Pol> shared = union_of(sets);
  if (std::any_of(shared.begin(), shared.end(),
                  [&](Pol pol) { return basis_of(pol) != basis_of(shared.front()); })) {
    shared = stokes_given_by(sets);
    notes.emplace_back("the feeds differ in kind, so only Stokes parameters can be imaged");
  }
  for (const NamedCorrelations& set : sets) {
    std::vector<Pol> lacking = shared;
    std::erase_if(lacking, [&](Pol pol) { return can_give(set.correlations, pol); });
    if (lacking.size() == shared.size()) {
      throw Error(fmt::format("{} has only {}, which gives no polarisation in common with the rest",
                              set.name, names_of(set.correlations)));
    }
    if (lacking.empty()) continue;
    notes.push_back(fmt::format("{} lacks {}, and is left out of images that need that", set.name,
                                names_of(lacking)));
  }
  return shared;
}

Transcoder::Transcoder(const VisibilityInput& from, const VisibilityInput& to)
    : layout_(from.layout),
      rules_(from.flags),
      wanted_{.channel_count = static_cast<std::uint32_t>(from.channel_count())},
      out_channels_(to.channel_count()),
      out_correlations_(to.correlations.size()) {
  std::ranges::sort(rules_, {}, &FlagRule::first_jd);
  for (std::size_t place = 0; place < out_correlations_; ++place) {
    const Pol pol = to.correlations[place];
    if (!can_give(from.correlations, pol)) continue;
    wanted_.mixtures[wanted_.pol_count++] = mixture_for(pol, from, to.convention);
    places_.push_back(place);
  }
}

void Transcoder::pack(const RawRows& raw, std::span<PackedSample> samples) const {
  const std::size_t channels = wanted_.channel_count.value();
  const std::size_t count = raw.count * channels;
  // Coordinates are judged when the packed rows are decoded.
  const std::vector<Row> rows(raw.count, Row{.fate = Fate::used});
  std::vector<Complex> values(places_.size() * count);
  std::vector<float> weights(values.size());
  DecodeSamples op{raw, layout_, layout_.channels_per_band, rows.data(), wanted_};
  for (std::size_t pol = 0; pol < places_.size(); ++pol) {
    op.out.values[pol] = &values[pol * count];
    op.out.weights[pol] = &weights[pol * count];
  }
  op.is_plain() ? decode_all<true>(op) : decode_all<false>(op);
  if (!rules_.empty()) apply_flags(raw, op.out);

  std::fill(samples.begin(), samples.end(), PackedSample{});
  for (std::size_t pol = 0, from = 0; pol < places_.size(); ++pol) {
    for (std::size_t row = 0; row < raw.count; ++row) {
      PackedSample* to = &samples[row * out_channels_ * out_correlations_ + places_[pol]];
      for (std::size_t channel = 0; channel < channels; ++channel, ++from) {
        to[channel * out_correlations_] = packed(values[from], weights[from]);
      }
    }
  }
}

// Few rules are left once those that end before these rows are dropped, so none need be skipped.
void Transcoder::apply_flags(const RawRows& raw, const DecodedSamples& decoded) const {
  double earliest_jd = INFINITY;
  for (std::uint32_t row = 0; row < raw.count; ++row) {
    earliest_jd = lesser(earliest_jd, raw.read(row, layout_.time_jd));
  }
  std::vector<FlagRule> rules;
  std::vector<double> starts_jd;
  std::vector<int> previous;
  for (const FlagRule& rule : rules_) {
    if (rule.last_jd < earliest_jd) continue;
    previous.push_back(static_cast<int>(rules.size()) - 1);
    starts_jd.push_back(rule.first_jd);
    rules.push_back(rule);
  }
  const ApplyFlags op{raw,
                      layout_,
                      decoded,
                      rules.data(),
                      starts_jd.data(),
                      previous.data(),
                      static_cast<int>(rules.size())};
  for (std::uint32_t row = 0; row < raw.count; ++row) flag_row(op, row);
}

}  // namespace uvflow
