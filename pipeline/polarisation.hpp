#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/export.hpp"
#include "kernels/portable.hpp"

namespace uvflow {

// The values are the codes of a FITS STOKES axis. `none` marks planes that claim no polarisation.
// clang-format off
enum class Pol : std::int8_t {
  none = 0,
  I = 1, Q = 2, U = 3, V = 4,
  RR = -1, LL = -2, RL = -3, LR = -4,
  XX = -5, YY = -6, XY = -7, YX = -8,
};
// clang-format on

UVFLOW_API std::string_view name_of(Pol pol);
std::string names_of(std::span<const Pol> pols);  // "I, Q, U, V"
std::optional<Pol> pol_from_code(int code);

// Reads "IQUV", "i,q" or "XX YY" into a list in axis order. Throws unless one STOKES axis holds it.
UVFLOW_API std::vector<Pol> parse_polarisations(std::string_view text);

// Whether Stokes I is the mean of the parallel hands, as is usual, or their sum.
enum class StokesConvention : std::uint8_t { mean, sum };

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

// What gridded planes give by default: every plane, with four correlations becoming IQUV.
std::vector<Pol> default_plane_polarisations(std::span<const Pol> correlations);

}  // namespace uvflow
