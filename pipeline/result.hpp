// What became of one job.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/sample_fate.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

struct FateLabel {
  std::string_view key;    // for programs
  std::string_view words;  // for people, as in "120 autocorrelations"
};

inline constexpr std::array<FateLabel, fate_count> fate_labels{{
    {"used", "used"},
    {"not_selected", "not selected"},
    {"autocorrelation", "autocorrelations"},
    {"flagged", "flagged or without weight"},
    {"not_finite", "not finite"},
    {"flag_table", "flagged by the flag table"},
    {"outside_uv_range", "outside the uv range or taper"},
    {"beyond_pixel_limit", "too long for the pixel size"},
}};

// Indexed by Fate. The counts add up to rows × channels.
struct SampleAccount {
  Pol pol = Pol::none;
  std::array<std::uint64_t, fate_count> counts{};
};

enum class WMethod : std::uint8_t {
  ignored,       // as the user asked
  negligible,    // the flat sum is within the accuracy asked for
  interpolated,  // a few terms of a polynomial in w
  stacked,       // gridded in w too
};

inline constexpr std::array<std::string_view, 4> w_method_names{"ignored", "negligible",
                                                                "interpolated", "stacked"};

// The planner's choice. Where parts of a job were planned apart, it is the one with most w terms.
struct GriddingChoice {
  int support = 0;
  int grid_width = 0;
  int grid_height = 0;
  WMethod w_method = WMethod::ignored;
  int w_terms = 1;
  double expected_error = 0;
  bool reprojected = false;  // made from w less the baselines' plane, and then resampled
};

struct JobResult {
  std::string error;  // empty if the job succeeded
  CubeShape shape;
  std::uint64_t non_finite_cells = 0;      // gridded planes only
  std::vector<SampleAccount> samples;      // visibilities only
  std::optional<GriddingChoice> gridding;  // visibilities only
  std::vector<CleanOutcome> cleaning;      // one for each plane cleaned
  std::uint64_t blank_planes = 0;          // NaN for want of weight, counting each polarisation
};

}  // namespace uvflow
