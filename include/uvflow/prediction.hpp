// From a model of the sky to its visibilities.
#pragma once

#include "uvflow/arrays.hpp"

namespace uvflow {

// Pixels lie as in the images that uvflow makes, so CLEAN's model serves as it is.
struct ModelImage {
  // Packed float32, [frame][polarisation][y][x]. The first axis is there if the frames have
  // frequencies; the second, if the polarisations are named. Otherwise the model is Stokes I.
  View pixels_jy;
  double pixel_rad = 0;
  std::vector<Pol> pols;               // any that are absent are zero
  std::vector<double> frequencies_hz;  // a channel takes the nearest frame
};

// Where the sky is sampled, as in Visibilities. A sample is Σ M exp(+2πi (u l + v m + w (n - 1))).
struct Sampling {
  View uvw_m;
  std::vector<double> frequencies_hz;
  std::vector<Pol> correlations;
  StokesConvention convention = StokesConvention::mean;
};

struct PredictionSettings {
  double epsilon = ImageSettings{}.epsilon;
  bool corrects_w = true;
};

// [row][channel][correlation]. The last axis is there if the correlations are named.
UVFLOW_API Axes visibility_shape(const Sampling& sampling);

}  // namespace uvflow
