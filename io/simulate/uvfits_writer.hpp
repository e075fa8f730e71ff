// A simulated observation as random-groups UVFITS.
#pragma once

#include "io/fits/output_file.hpp"
#include "io/simulate/predictor.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow::simulate {

struct UvfitsOptions {
  ArrayModel array = named_array("demo");  // its seed also draws the noise and the weights
  Sky sky;
  Basis basis = Basis::linear;
  int correlation_count = 4;
  double noise_jy = 0;           // standard deviation of each part of a sample of weight 1
  bool unequal_weights = false;  // from 0.5 to 2, rather than 1
  int threads = available_cores();
};

// The bytes do not depend on the number of threads, and memory does not grow with the rows.
void write_uvfits(const std::filesystem::path& path, const UvfitsOptions& options,
                  Existing existing);

}  // namespace uvflow::simulate
