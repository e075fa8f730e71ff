// The axes of a row's array, found by name in any order.
#pragma once

#include <vector>

#include "io/uvfits/row_format.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow::uvfits {

inline constexpr std::size_t max_channels = std::size_t{1} << 22;  // over all bands

struct Axes {
  Axis complex, stokes, frequency, band, ra, dec;
};

// Throws Error unless they describe one phase centre's visibilities.
Axes identify_axes(const std::vector<Axis>& axes);

std::vector<Pol> correlations_of(const Axis& stokes);

}  // namespace uvflow::uvfits
