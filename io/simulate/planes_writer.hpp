// A simulated sky as gridded uv planes: one cube with axes COMPLEX, UU, VV, STOKES and FREQ.
#pragma once

#include <optional>

#include "io/fits/output_file.hpp"
#include "io/simulate/predictor.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow::simulate {

struct PlanesOptions {
  FieldOfView field;  // of the image that the planes give
  Sky sky;
  Basis basis = Basis::stokes;
  int correlation_count = 4;
  int frame_count = 1;  // channels of 100 kHz, from 1.4 GHz up
  // Frame k holds the sky times 1 + k × this, so that frames can be told apart.
  double brightening_per_frame = 0;
  bool weights = false;
  // If given, a cell weighs as many as the array's samples that are nearest to it. Otherwise every
  // cell weighs 1.
  std::optional<ArrayModel> coverage;
  int threads = available_cores();
};

// Each cell holds the visibility at its centre, with w = 0, times its weight. With or without the
// weights stored, a lone point source on a pixel centre is imaged at its flux.
void write_planes(const std::filesystem::path& path, const PlanesOptions& options,
                  Existing existing);

}  // namespace uvflow::simulate
