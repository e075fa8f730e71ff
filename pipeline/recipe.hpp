// How polarisations are formed from correlations.
#pragma once

#include "pipeline/polarisation.hpp"

namespace uvflow {

// An output polarisation as a sum over one or two of the input's correlations.
struct Recipe {
  struct Term {
    int correlation;  // index into the input's correlations
    Complex factor;
  };
  Pol pol;
  std::vector<Term> terms;
};

// Every polarisation that can be imaged from these correlations, Stokes parameters first.
std::vector<Pol> formable_polarisations(std::span<const Pol> correlations);

// Throws, listing what can be formed, if `wanted` cannot.
Recipe recipe_for(Pol wanted, std::span<const Pol> correlations, StokesConvention convention);
std::vector<Recipe> recipes_for(std::span<const Pol> wanted, std::span<const Pol> correlations,
                                StokesConvention convention);

// The correlations that they take, in the order of their first use.
std::vector<int> correlations_in(std::span<const Recipe> recipes);

// What gridded planes give by default: every plane, with four correlations becoming IQUV.
std::vector<Pol> default_plane_polarisations(std::span<const Pol> correlations);

}  // namespace uvflow
