// Gridded uv planes in FITS: a cube with a COMPLEX axis, a bare array, or a pair from WSClean.
#pragma once

#include <filesystem>

#include "io/cube/frame_axes.hpp"
#include "io/fits/fits_reader.hpp"
#include "io/observation.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {

// What the image of the planes is.
enum class PlaneKind : std::uint8_t { dirty, residual, psf };

struct PlaneFile {
  PlaneInput input;
  Observation observation;
  FrameAxes axes;
  PlaneKind kind = PlaneKind::dirty;
  bool normalised = false;  // the image is divided by a sum of weights, and so is in Jy/beam
};

// Reads the headers of the file at `path`, which `fits` has open, and of its partner if it is half
// of a pair. The result keeps the files open by itself. Throws Error for anything but planes.
PlaneFile read_planes(FitsReader& fits, const std::filesystem::path& path);

}  // namespace uvflow
