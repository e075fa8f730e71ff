#include <fmt/format.h>

#include "io/report/formats.hpp"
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
          {"reprojected", choice.reprojected},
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
          {"blank_planes", result.blank_planes},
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

std::string opening() {
  return fmt::format("{{\n  \"schema\": {},\n  \"inputs\": [", schema_version);
}

std::string entry(const InputOutcome& outcome) {
  std::string indented;
  for (const char letter : '\n' + json_text(input_json(outcome), 2)) {
    indented += letter;
    if (letter == '\n') indented += "    ";
  }
  return indented;
}

std::string closing(const RunReport& report) {
  const Timings& timings = report.timings;
  const Json rest{{"version", report.version},
                  {"device", report.device},
                  {"streams", report.streams},
                  {"buffers", report.buffers},
                  {"startup_ms", timings.startup_ms},
                  {"wall_ms", timings.wall_ms},
                  {"overlap", timings.overlap},
                  {"bottleneck", timings.bottleneck},
                  {"stages", stages_json(timings, figures_json)},
                  {"workers", json_array(report.workers, worker_json)}};
  return "\n  ]," + json_text(rest, 2).substr(1) + '\n';
}

}  // namespace

static_assert(schema_version == 1, "the mark must come to know reports of every schema");
const ReportFormat json_format{opening, entry, closing, "\"schema\": 1,\n  \"inputs\": ["};

}  // namespace uvflow
