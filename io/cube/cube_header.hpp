#pragma once

#include "io/cube/cube_layout.hpp"
#include "io/fits/header_builder.hpp"
#include "io/observation.hpp"

namespace uvflow {

// The card that marks uvflow's own images, and its value, which rises when their form changes.
inline constexpr std::string_view format_version_key = "UVFLOWFV";
inline constexpr int format_version = 1;

// A cube's structure, coordinates and observation. It claims nothing that the input did not.
HeaderBuilder cube_header(const CubeShape& shape, const CubeLayout& layout,
                          const Observation& observation);

}  // namespace uvflow
