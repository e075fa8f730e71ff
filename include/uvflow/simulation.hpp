// Inputs made from known sources, as `uvflow simulate` makes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "kernels/export.hpp"

namespace uvflow {

struct Simulation {
  bool makes_planes = false;  // rather than UVFITS
  bool overwrite = false;
  std::string array;  // empty means "demo" for visibilities, and every cell filled for planes
  std::string sky;    // empty means "galaxy" for the demo array, and otherwise "points"
  std::string basis;  // empty means "linear" for visibilities, and "stokes" for planes
  int sources = 5;
  int correlations = 4;
  std::uint64_t seed = 1;
  // Zero keeps the array's own.
  int width = 0, height = 0, antennas = 0, times = 0, channels = 0;
  double pixel_rad = 0;
  int frames = 1;
  bool weights = false;
  double noise_jy = 0;
};

UVFLOW_API void simulate_file(const std::filesystem::path& path, const Simulation& simulation = {});

}  // namespace uvflow
