// How images are deconvolved, and how that went.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "pipeline/polarisation.hpp"

namespace uvflow {

struct Beam {
  double major_deg = 0;  // full widths at half maximum
  double minor_deg = 0;
  double angle_deg = 0;  // of the major axis, east of north, from -90 to 90

  bool operator==(const Beam&) const = default;
};

// Where components may lie. One polarisation serves for all, and frames repeat as needed.
struct CleanMask {
  int width = 0;
  int height = 0;
  std::size_t pol_count = 1;
  std::size_t frame_count = 1;
  std::vector<std::uint8_t> allowed;  // [frame][polarisation][y][x]; zero is masked
};

// Each plane is cleaned on its own, until its peak is under both thresholds' larger.
struct CleanSettings {
  std::uint32_t max_iterations = 1'000'000;  // for each plane
  double gain = 0.1;
  double major_gain = 0.8;  // the fraction of the peak that a major cycle removes
  double threshold_jy = 0;
  double auto_threshold_sigma = 3;  // zero turns it off
  // If set, new components are placed only down to this level, and then those are cleaned deeper.
  double auto_mask_sigma = 0;
  std::shared_ptr<const CleanMask> mask;
  std::optional<Beam> beam;  // to restore with, instead of the PSF's own

  bool operator==(const CleanSettings&) const = default;
};

enum class CleanStop : std::uint8_t {
  threshold,
  noise,
  iterations,
  accuracy,  // the peak is down to the arithmetic's own errors
  stalled,   // major cycles no longer lower the peak
  no_data,
};

inline constexpr std::array<std::string_view, 6> clean_stop_names{
    "threshold", "auto-threshold", "iteration limit", "accuracy limit", "no progress", "no data"};

// The levels are those of the final residual, in the image's unit.
struct CleanOutcome {
  Pol pol = Pol::none;
  std::size_t frame = 0;
  CleanStop stop = CleanStop::no_data;
  std::uint32_t iterations = 0;
  int major_cycles = 0;
  double peak = 0;   // within the mask
  double noise = 0;  // 1.4826 × the median magnitude
  double model_flux = 0;
};

}  // namespace uvflow
