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
UVFLOW_API std::string names_of(std::span<const Pol> pols);  // "I, Q, U, V"
UVFLOW_API std::optional<Pol> pol_from_code(int code);

// Reads "IQUV", "i,q" or "XX YY" into a list in axis order. Throws unless one STOKES axis holds it.
UVFLOW_API std::vector<Pol> parse_polarisations(std::string_view text);

// Whether Stokes I is the mean of the parallel hands, as is usual, or their sum.
enum class StokesConvention : std::uint8_t { mean, sum };

}  // namespace uvflow
