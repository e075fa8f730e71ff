// What goes into an imager from memory, and what comes out.
#pragma once

#include <optional>
#include <vector>

#include "pipeline/result.hpp"
#include "pipeline/settings.hpp"
#include "uvflow/view.hpp"

namespace uvflow {

// Gridded uv planes. The image has their size, and is Re Σ G(u, v) exp(-2πi (u l + v m)).
struct Planes {
  // Complex, [frame][correlation][v][u]. The frame axis is optional, and the correlation axis is
  // there only if the correlations are named.
  View values;
  // Real, of the same shape. If given, each plane is divided by its total, and a PSF can be made.
  View weights;
  std::vector<Pol> correlations;
  StokesConvention convention = StokesConvention::mean;

  // Cell i lies at (i - origin) × step. With no steps u and v rise, and pixels have no size.
  double u_step_wavelengths = 0;
  double v_step_wavelengths = 0;
  std::optional<std::int64_t> u_origin, v_origin;  // by default half the size, rounded down
};

// The image is Re Σ W V exp(-2πi (u l + v m + w (n - 1))) / Σ W, as for UVFITS and MeasurementSets.
struct Visibilities {
  View uvw_m;  // real, [row][3]
  // Complex, [row][channel][correlation]. Without names for the correlations it is [row][channel],
  // and is taken as Stokes I.
  View values;
  // Real and optional. An axis that is left off the end, or has one element, serves for all. A
  // weight that is not positive flags its sample.
  View weights;
  std::vector<double> frequencies_hz;
  std::vector<Pol> correlations;
  StokesConvention convention = StokesConvention::mean;
};

// Packed float32 arrays, shaped as `image_shape` says, give or take axes of one element.
struct Images {
  MutableView dirty;  // optional with CLEAN
  MutableView psf;    // made if present
  // With CLEAN, which needs the first of them.
  MutableView restored, model, residual;
};

// The lists, and `cleaning`, are [frame][polarisation]. A prediction sets only `gridding`.
struct Result : JobResult {
  std::vector<double> weight_sums;  // empty for planes without weights
  // Of the restored images. A plane without data has none, nor have pixels without a size.
  std::vector<std::optional<Beam>> beams;
};

// [frame][polarisation][y][x]. The first axis is there if the planes have one, or `channels_out` is
// not 1; the second, if the correlations are named.
UVFLOW_API Axes image_shape(const Planes& planes, const ImageSettings& settings = {});
UVFLOW_API Axes image_shape(const Visibilities& visibilities, const ImageSettings& settings);

}  // namespace uvflow
