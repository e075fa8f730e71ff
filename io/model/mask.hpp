// Where CLEAN may put components.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "io/observation.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow {

struct Mask {
  std::size_t pixel_count = 0;        // of a plane
  std::size_t channel_count = 1;      // one serves every channel
  std::vector<Pol> pols;              // empty if one plane serves every polarisation
  std::vector<std::uint8_t> allowed;  // [channel][polarisation][y][x], 1 or 0; channels rise

  // Throws Error unless there is a plane for each of an image's.
  void require_planes_for(std::size_t image_channels, std::span<const Pol> image_pols) const;
  // For an image that passed that check.
  [[nodiscard]] std::span<const std::uint8_t> plane(std::size_t channel, Pol pol) const;
};

struct MaskedImage {
  int width = 0;
  int height = 0;
  double pixel_x_rad = 0;  // zero if the image has no scale
  double pixel_y_rad = 0;
  Observation observation;  // for its phase centre and frame
};

// Pixels that are finite and not zero are allowed. Throws Error, naming the difference, unless the
// mask's pixels lie within a tenth of a pixel of the image's. What either does not state, such as
// the coordinates of a bare array, is not compared.
Mask read_mask(const std::filesystem::path& path, const MaskedImage& image);

}  // namespace uvflow
