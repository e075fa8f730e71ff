#include "io/batch/provenance.hpp"

#include <fmt/format.h>

#include "io/report/units.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

std::string describe(const Weighting& weighting) {
  if (weighting.scheme == Weighting::Scheme::natural) return "natural";
  if (weighting.scheme == Weighting::Scheme::uniform) return "uniform";
  return fmt::format("briggs:{}", weighting.robustness);
}

std::string describe(const std::vector<IndexRange>& ranges) {
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [first, last] : ranges) parts.push_back(fmt::format("{}-{}", first, last));
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace

// Only the file's name: its folder is nobody's business who is sent the image.
std::vector<std::string> plane_provenance(const std::filesystem::path& input) {
  return {fmt::format("uvflow {} imaged {}", version, input.filename().string())};
}

std::vector<std::string> visibility_provenance(const std::filesystem::path& input,
                                               const ImageSettings& settings) {
  std::vector<std::string> lines = plane_provenance(input);
  lines.push_back(fmt::format("weight {}, epsilon {:g}, w {}", describe(settings.weighting),
                              settings.epsilon, settings.corrects_w ? "corrected" : "ignored"));
  if (settings.taper_rad > 0) lines.push_back("taper " + format_angle(settings.taper_rad));
  for (const auto& [range, unit] :
       {std::pair{settings.uv_wavelengths, "wavelengths"}, std::pair{settings.uv_metres, "m"}}) {
    if (range != UvRange{})
      lines.push_back(fmt::format("uv {} to {} {}", range.min, range.max, unit));
  }
  if (!settings.channels.empty()) lines.push_back("channels " + describe(settings.channels));
  if (!settings.times.empty()) lines.push_back("times " + describe(settings.times));
  return lines;
}

std::string clean_provenance(const CleanSettings& clean, const std::filesystem::path& mask) {
  return fmt::format(
      "CLEAN niter {}, gain {}, major gain {}, threshold {} Jy, auto-threshold {}, auto-mask {}{}",
      clean.max_iterations, clean.gain, clean.major_gain, clean.threshold_jy,
      clean.auto_threshold_sigma, clean.auto_mask_sigma,
      mask.empty() ? "" : ", mask " + mask.filename().string());
}

}  // namespace uvflow
