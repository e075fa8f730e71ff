#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "pipeline/clean_settings.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow {

struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, cpu, cuda };
  Kind kind = Kind::automatic;  // a GPU if one is usable, and otherwise the CPU
  int index = 0;                // of the GPU
};

struct DeviceList {
  DeviceChoice::Kind kind = DeviceChoice::Kind::automatic;
  std::vector<int> indices;  // one for each imager, and may repeat; empty for the first device
  bool is_all = false;       // one imager on each GPU
};

// How the work is run. None of it changes an image. Zero leaves a number to the imager.
struct PipelineSettings {
  DeviceChoice device;
  int streams = 0;  // for computing
  int buffers = 0;  // slots for input; with one stream too, 1 makes the run serial
  int threads = 0;
  std::size_t memory_bytes = 0;  // a cap on device memory, or on the CPU, on host memory
  std::size_t kept_spans = 0;    // for a timeline; the statistics always cover the whole run
  bool times_device =
      true;  // if not, its stages are left out of the timings, and cost less to start
};

// Both ends are included, and count from 0.
struct IndexRange {
  std::size_t first = 0;
  std::size_t last = 0;

  bool operator==(const IndexRange&) const = default;
};

// Of projected baseline lengths, with both ends included.
struct UvRange {
  double min = 0;
  double max = INFINITY;

  bool operator==(const UvRange&) const = default;
};

struct Weighting {
  enum class Scheme : std::uint8_t { natural, uniform, briggs };
  Scheme scheme = Scheme::natural;
  double robustness = 0;

  bool operator==(const Weighting&) const = default;
};

inline constexpr int one_plane_each = -1;
inline constexpr double min_epsilon = 1e-5;
inline constexpr double max_epsilon = 1e-2;

struct ImageSettings {
  std::vector<Pol> pols;  // empty for the input's default
  bool psf = false;
  std::optional<CleanSettings> clean;

  // The rest apply to visibilities alone. A size or pixel of zero is chosen from the data.
  int width = 0;
  int height = 0;
  double pixel_rad = 0;
  double epsilon = 1e-4;  // bounds the relative L2 error against the direct sum
  bool corrects_w = true;
  // A promise about every |w|, which lets arrays be planned for without waiting to see them. A job
  // that breaks it fails. Files are always looked at first, and do not use it.
  std::optional<double> max_w_wavelengths;

  Weighting weighting;
  double taper_rad = 0;  // FWHM of the Gaussian that the image is convolved with
  UvRange uv_wavelengths;
  UvRange uv_metres;

  std::vector<IndexRange> channels;  // counted through every band; empty for all
  std::vector<IndexRange> times;     // among the distinct times, in order; empty for all
  int channels_out = 1;              // or one_plane_each
  int intervals_out = 1;

  bool operator==(const ImageSettings&) const = default;
};

// Throws Error for settings that no input could be imaged with.
UVFLOW_API void validate(const ImageSettings& settings);

}  // namespace uvflow
