#include <algorithm>

#include "api/c_structs.hpp"

namespace uvflow::c {
namespace {

static_assert(UVFLOW_STOP_NO_DATA == static_cast<int>(CleanStop::no_data));
static_assert(UVFLOW_W_STACKED == static_cast<int>(WMethod::stacked));
static_assert(std::extent_v<decltype(uvflow_result::samples), 1> == fate_count);
static_assert(std::extent_v<decltype(uvflow_timings::stages)> >= stage_names.size());

uvflow_clean_outcome outcome_of(const CleanOutcome& outcome, const Beam& beam) {
  return {.stop = static_cast<std::int32_t>(outcome.stop),
          .major_cycles = outcome.major_cycles,
          .iterations = outcome.iterations,
          .peak = outcome.peak,
          .noise = outcome.noise,
          .model_flux = outcome.model_flux,
          .beam = {beam.major_deg, beam.minor_deg, beam.angle_deg}};
}

}  // namespace

uvflow_array to_c(const View& view) {
  uvflow_array array{const_cast<void*>(view.data), static_cast<std::int32_t>(view.element),
                     static_cast<std::int32_t>(view.shape.size())};
  std::copy(view.shape.begin(), view.shape.end(), array.shape);
  return array;
}

void store(const std::vector<Pol>& pols, std::span<std::int32_t, 4> codes) {
  for (std::size_t i = 0; i < codes.size(); ++i) {
    codes[i] = i < pols.size() ? static_cast<std::int32_t>(pols[i]) : 0;
  }
}

void store(const Result& result, uvflow_result& to) {
  const GriddingChoice plan = result.gridding.value_or(GriddingChoice{.w_terms = 0});
  to = {.size = to.size,
        .width = result.shape.width,
        .height = result.shape.height,
        .pixel_x_rad = result.shape.pixel_x_rad,
        .pixel_y_rad = result.shape.pixel_y_rad,
        .frame_count = result.shape.frame_count,
        .non_finite_cells = result.non_finite_cells,
        .support = plan.support,
        .grid_width = plan.grid_width,
        .grid_height = plan.grid_height,
        .w_method = static_cast<std::int32_t>(plan.w_method),
        .w_terms = plan.w_terms,
        .reprojected = plan.reprojected ? 1 : 0,
        .expected_error = plan.expected_error,
        .weight_sums = to.weight_sums,
        .weight_sum_capacity = to.weight_sum_capacity,
        .cleaning = to.cleaning,
        .cleaning_capacity = to.cleaning_capacity};
  store(result.shape.pols, to.pols);
  for (std::size_t pol = 0; pol < result.samples.size(); ++pol) {
    std::copy_n(result.samples[pol].counts.begin(), fate_count, to.samples[pol]);
  }
  const std::size_t room = to.cleaning != nullptr ? to.cleaning_capacity : 0;
  for (std::size_t i = 0; i < std::min(result.cleaning.size(), room); ++i) {
    to.cleaning[i] = outcome_of(result.cleaning[i], result.beams.at(i).value_or(Beam{}));
  }
  if (to.weight_sums == nullptr) return;
  std::copy_n(result.weight_sums.begin(),
              std::min(result.weight_sums.size(), to.weight_sum_capacity), to.weight_sums);
}

void store(const Timings& timings, uvflow_timings& to) {
  to = {to.size, timings.startup_ms, timings.wall_ms, timings.overlap};
  timings.bottleneck.copy(to.bottleneck, sizeof to.bottleneck - 1);
  for (const StageTiming& timing : timings.stages) {
    const StageFigures& figures = timing.figures;
    to.stages[to.stage_count++] = {name_of(timing.stage).data(),
                                   figures.count,
                                   figures.bytes,
                                   figures.total_ms,
                                   figures.median_ms,
                                   figures.p95_ms};
  }
}

}  // namespace uvflow::c
