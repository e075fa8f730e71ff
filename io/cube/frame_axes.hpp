// The axes of gridded planes that pass through to the image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace uvflow {

// Plane i lies at value + (i + 1 - pixel) × step, as in a FITS header.
struct LinearScale {
  double value = 0;
  double pixel = 1;
  double step = 0;  // zero if unknown

  bool operator==(const LinearScale&) const = default;
};

enum class AxisKind : std::uint8_t { frequency, time, unlabelled };

struct FrameAxis {
  AxisKind kind = AxisKind::unlabelled;
  std::size_t length = 1;
  LinearScale scale;
  std::string unit;  // as FITS spells it; empty if unknown

  bool operator==(const FrameAxis&) const = default;
};

struct FrameAxes {
  std::vector<FrameAxis> axes;  // the first runs fastest from frame to frame
  std::optional<double> time_reference_mjd;
  std::string time_system;  // TIMESYS
};

}  // namespace uvflow
