// Chooses the cheapest kernel, grid and w terms that reach the accuracy asked for.
#pragma once

#include "kernels/backend.hpp"
#include "pipeline/reprojection.hpp"
#include "pipeline/result.hpp"

namespace uvflow {

inline constexpr int max_w_terms = 65536;

struct GriddingTask {
  ImageGeometry image;
  double epsilon = 0;
  bool corrects_w = true;
  Extent extent{};  // of at least one sample
  std::size_t sample_count = 0;
  int frame_count = 1;
  std::size_t memory_bytes = 0;  // for one product's grid and transforms
  bool is_layered = false;       // even if it is flat, as prediction needs
  std::optional<WPlane> plane;   // that the extent was measured from, if it was
  std::size_t row_count = 0;     // these two only for the memory that reprojecting takes
  std::size_t target_count = 1;
  bool is_prediction = false;  // whose model may be one pixel, so epsilon must hold at the edges
};

struct GriddingPlan {
  GriddingChoice choice;
  std::optional<Reprojection> reprojection;  // if set, the rest is for its moved image
  GridLayout layout;  // whose window is the first, and no later one is longer
  TapPolynomials uv_kernel, w_kernel;
  TaperCorrection x_correction, y_correction, w_correction;
  double mid_depth = 0;  // see StackLayers
  double first_w = 0;
  double w_step = 0;
};

// The next of a few sizes, all quick to transform: cuFFT takes long to plan one that it has not
// met.
int grid_size_for(double least);

// Enough for the coarsest grid that any plan could need, a layer at a time.
std::size_t least_gridding_bytes(const ImageGeometry& image, const DeviceInfo& device);

// Throws Error if no plan fits in memory, or within max_w_terms.
GriddingPlan plan_gridding(const GriddingTask& task, const DeviceInfo& device);

}  // namespace uvflow
