// A model of the sky, from a FITS image in Jy/pixel or from its table of CLEAN components.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/observation.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

// Pixel (x, y) lies at l = -(x - width / 2) × pixel_x_rad and m = (y - height / 2) × pixel_y_rad,
// with the halves rounded down.
struct ModelFile {
  int width = 0;
  int height = 0;
  double pixel_x_rad = 0;
  double pixel_y_rad = 0;
  Observation observation;            // always has the phase centre
  std::vector<Pol> pols;              // in the file's order; never a cross hand
  std::vector<Interval> channels_hz;  // rising; empty if one plane serves every frequency
  std::vector<float> pixels_jy;       // [channel][polarisation][y][x], all finite
  std::vector<std::string> notes;     // what the user should know, a line each
};

// Throws Error for anything but point sources of known flux on a grid round the phase centre.
ModelFile read_model(const std::filesystem::path& path);

// Throws Error unless the model's centre is within a hundredth of a pixel of the field's phase
// centre, and in its frame. Imagers label ICRS and J2000 alike, so those count as one.
void require_model_of(const Observation& field, const ModelFile& model);

}  // namespace uvflow
