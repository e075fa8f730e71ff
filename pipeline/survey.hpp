// What a pass over visibilities finds, and the image that suits them.
#pragma once

#include "pipeline/gridding_plan.hpp"
#include "pipeline/settings.hpp"

namespace uvflow {

struct Survey {
  std::vector<SampleAccount> samples;  // one a polarisation
  std::optional<Interval> time_jd;
  double min_uv_wavelengths = 0;  // the shortest spacing but zero, among the samples used
  double max_uv_wavelengths = 0;
  double max_w_wavelengths = 0;
  ImageGeometry image;  // as the settings give it, or else as the data suggest; empty without data
};

// Fills in whichever of the size and the pixel the settings leave out. `smearing_ratio` is the
// largest ratio of a channel's frequency to its width.
ImageGeometry choose_geometry(const ImageSettings& settings, const Survey& survey,
                              double smearing_ratio);

// The samples used by the polarisation that uses most.
std::uint64_t most_used(std::span<const SampleAccount> accounts);
// Throws the Error that says why, unless some polarisation has a sample.
void require_samples(std::span<const SampleAccount> accounts);

}  // namespace uvflow
