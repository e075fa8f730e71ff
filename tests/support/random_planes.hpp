#pragma once

#include "tests/support/imaging.hpp"
#include "tests/support/oracle.hpp"

namespace uvflow::test {

// Planes of random cells, kept both as the pipeline takes them and as the oracle does.
struct RandomPlanes {
  UvAxis u{16, 8, 100};
  UvAxis v{12, 6, 100};
  std::size_t frame_count = 1;
  std::vector<int> correlations{1, 2, 3, 4};
  bool has_weights = false;
  std::vector<std::vector<float>> numbers;  // [correlation][frame][v][u][component]

  RandomPlanes& fill(std::uint64_t seed);
  [[nodiscard]] PlaneInput input() const;
  [[nodiscard]] Grid grid() const;
  // Of one plane of the output. They need no further normalising.
  [[nodiscard]] std::vector<Term> terms(std::size_t frame, Pol pol, Product product) const;
  // Over every plane and product of a job's result; infinite if it failed.
  [[nodiscard]] double worst_error(const Images& images, int max_pixels = 400) const;
};

}  // namespace uvflow::test
