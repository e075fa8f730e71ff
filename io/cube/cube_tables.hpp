// The table extensions that describe a cube plane by plane. Indices in them count from 0.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "io/cube/cube_layout.hpp"
#include "pipeline/beam_fit.hpp"

namespace uvflow {

// A row for each channel of each interval. `weight_sums` is laid out [frame][polarisation].
std::vector<std::byte> planes_table(const CubeShape& shape, std::vector<double> weight_sums);

// CASA's form, with a row for each plane in the cube's order. A plane with no beam has zeros.
std::vector<std::byte> beams_table(const CubeLayout& layout,
                                   std::span<const std::optional<Beam>> beams);

}  // namespace uvflow
