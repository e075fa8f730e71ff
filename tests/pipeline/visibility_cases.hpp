// What the tests of imaging visibilities share.
#pragma once

#include "tests/support/random_visibilities.hpp"

namespace uvflow::test {

inline const std::vector<Pol> iquv{Pol::I, Pol::Q, Pol::U, Pol::V};
inline const ImageSettings small{.width = 48, .height = 40, .pixel_rad = 1e-3};

inline std::uint64_t count_of(const Images& images, Fate fate, std::size_t pol = 0) {
  return images.result.samples.at(pol).counts[static_cast<std::size_t>(fate)];
}

}  // namespace uvflow::test
