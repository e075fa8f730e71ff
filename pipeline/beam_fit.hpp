// The elliptical Gaussian that best matches a PSF's main lobe.
#pragma once

#include <optional>
#include <span>

#include "pipeline/sink.hpp"

namespace uvflow {

// Fits one plane of that shape, whose peak is its centre pixel, and reads only the lobe above half
// that peak. Empty for a blank plane, or a lobe with no end, such as a single baseline's fringe.
std::optional<Beam> fit_beam(std::span<const float> psf, ByteOrder order, const CubeShape& shape);

// Whether two beams agree to a part in a thousand. A round beam's angle does not count.
bool same_beam(const Beam& a, const Beam& b);

}  // namespace uvflow
