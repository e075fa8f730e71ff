#include "io/report/json_report.hpp"

#include "io/report/json.hpp"

namespace uvflow {
namespace {

// Rises when a key is removed or changes its meaning, but not when one is added.
constexpr int schema_version = 1;

template <typename Value>
Json null_unless(bool applies, const Value& value) {
  return applies ? Json(value) : Json(nullptr);
}

Json figures_json(std::string_view name, const StageFigures& figures) {
  return {{"name", name},
          {"count", figures.count},
          {"total_ms", figures.total_ms},
          {"median_ms", figures.median_ms},
          {"p95_ms", figures.p95_ms},
          {"bytes", figures.bytes},
          {"gb_per_s", null_unless(figures.bytes > 0, figures.gigabytes_per_second())}};
}

Json stage_json(const StageTiming& timing) {
  Json stage = figures_json(name_of(timing.stage), timing.figures);
  stage["waiting"] = is_waiting(timing.stage);
  stage["polarisations"] = json_array(timing.polarisations, [](const PolarisationTiming& part) {
    return figures_json(name_of(part.pol), part.figures);
  });
  return stage;
}

Json shape_json(const CubeShape& shape) {
  return {{"width", shape.width},
          {"height", shape.height},
          {"pixel_x_rad", null_unless(shape.pixel_x_rad != 0, shape.pixel_x_rad)},
          {"pixel_y_rad", null_unless(shape.pixel_y_rad != 0, shape.pixel_y_rad)},
          {"polarisations", json_array(shape.pols, [](Pol pol) { return name_of(pol); })},
          {"planes", shape.frame_count},
          {"channels", null_unless(!shape.channels_hz.empty(), shape.channels_hz.size())},
          {"intervals", null_unless(!shape.intervals_jd.empty(), shape.intervals_jd.size())}};
}

Json account_json(const SampleAccount& account) {
  Json json{{"polarisation", name_of(account.pol)}};
  for (std::size_t fate = 0; fate < account.counts.size(); ++fate) {
    json[std::string(fate_labels[fate].key)] = account.counts[fate];
  }
  return json;
}

Json gridding_json(const GriddingChoice& choice) {
  return {{"support", choice.support},
          {"grid_width", choice.grid_width},
          {"grid_height", choice.grid_height},
          {"w_method", w_method_names.at(static_cast<std::size_t>(choice.w_method))},
          {"w_terms", choice.w_terms},
          {"expected_error", choice.expected_error}};
}

Json cleaning_json(const CleanOutcome& plane) {
  return {{"polarisation", name_of(plane.pol)},
          {"frame", plane.frame},
          {"stopped_by", clean_stop_names.at(static_cast<std::size_t>(plane.stop))},
          {"iterations", plane.iterations},
          {"major_cycles", plane.major_cycles},
          {"model_flux", plane.model_flux},
          {"peak", plane.peak},
          {"noise", plane.noise}};
}

Json input_json(const InputOutcome& outcome) {
  const JobResult& result = outcome.result;
  const bool ok = result.error.empty();
  return {{"input", outcome.input},
          {"field", null_unless(!outcome.field.empty(), outcome.field)},
          {"status", status_names.at(static_cast<std::size_t>(outcome.status()))},
          {"error", null_unless(!ok, result.error)},
          {"outputs", outcome.outputs},
          {"shape", null_unless(ok && !outcome.skipped, shape_json(result.shape))},
          {"non_finite_cells", result.non_finite_cells},
          {"samples", json_array(result.samples, account_json)},
          {"gridding", result.gridding ? gridding_json(*result.gridding) : Json(nullptr)},
          {"cleaning", json_array(result.cleaning, cleaning_json)},
          {"notes", outcome.notes}};
}

Json worker_json(const WorkerSummary& worker) {
  return {{"device", worker.device},
          {"failure", null_unless(!worker.failure.empty(), worker.failure)},
          {"jobs", worker.jobs},
          {"wall_ms", worker.wall_ms},
          {"bottleneck", worker.bottleneck}};
}

}  // namespace

std::string json_report(const RunReport& report) {
  const Timings& timings = report.timings;
  const Json json{{"schema", schema_version},
                  {"version", report.version},
                  {"device", report.device},
                  {"streams", report.streams},
                  {"buffers", report.buffers},
                  {"startup_ms", timings.startup_ms},
                  {"wall_ms", timings.wall_ms},
                  {"overlap", timings.overlap},
                  {"bottleneck", timings.bottleneck},
                  {"stages", json_array(timings.stages, stage_json)},
                  {"workers", json_array(report.workers, worker_json)},
                  {"inputs", json_array(report.inputs, input_json)}};
  return json_text(json, 2) + '\n';
}

}  // namespace uvflow
