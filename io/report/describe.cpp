#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "io/report/text.hpp"

namespace uvflow {
namespace {

std::string pixels_of(const CubeShape& shape) {
  std::string text = fmt::format("{} x {} pixels", shape.width, shape.height);
  if (shape.pixel_x_rad == 0) return text;
  const std::string across = format_angle(shape.pixel_x_rad);
  const std::string up = format_angle(shape.pixel_y_rad);
  return text + " of " + (across == up ? across : across + " x " + up);
}

std::string planes_of(const CubeShape& shape) {
  std::vector<std::string> factors;
  if (shape.channels_hz.size() > 1) factors.push_back(counted(shape.channels_hz.size(), "channel"));
  if (shape.intervals_jd.size() > 1) {
    factors.push_back(counted(shape.intervals_jd.size(), "interval"));
  }
  if (factors.empty()) return counted(shape.frame_count, "plane");
  return fmt::format("{}", fmt::join(factors, " x "));
}

std::string shape_line(const CubeShape& shape) {
  std::string line = pixels_of(shape);
  if (shape.pols != std::vector{Pol::none}) line += "; " + names_of(shape.pols);
  return line + "; " + planes_of(shape);
}

std::string gridding_line(const GriddingChoice& choice) {
  std::string w = fmt::format("w {}", w_method_names.at(static_cast<std::size_t>(choice.w_method)));
  if (choice.w_terms > 1) w += fmt::format(" ({})", counted(choice.w_terms, "term"));
  if (choice.reprojected) w += ", reprojected";
  return fmt::format("{} x {} grid, support {}, {}, expected error {:.1e}", choice.grid_width,
                     choice.grid_height, choice.support, w, choice.expected_error);
}

std::string fates_of(const SampleAccount& account) {
  const auto& counts = account.counts;
  const std::uint64_t total = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  std::vector<std::string> parts{
      fmt::format("{} of {} used", format_count(counts[0]), counted(total, "sample"))};
  static_assert(Fate::used == Fate{0});
  for (std::size_t fate = 1; fate < counts.size(); ++fate) {
    if (counts[fate] == 0) continue;
    parts.push_back(fmt::format("{} {}", format_count(counts[fate]), fate_labels[fate].words));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

// Polarisations with equal counts share a line.
std::vector<std::string> sample_lines(std::vector<SampleAccount> accounts) {
  std::vector<std::string> lines;
  while (!accounts.empty()) {
    const SampleAccount first = accounts.front();
    const auto is_alike = [&](const SampleAccount& other) { return other.counts == first.counts; };
    std::vector<Pol> pols;
    for (const SampleAccount& account : accounts) {
      if (is_alike(account)) pols.push_back(account.pol);
    }
    std::erase_if(accounts, is_alike);
    lines.push_back(fmt::format("{}: {}", names_of(pols), fates_of(first)));
  }
  return lines;
}

std::string_view stop_name(const CleanOutcome& plane) {
  return clean_stop_names.at(static_cast<std::size_t>(plane.stop));
}

// A line for each polarisation of one image; for a cube, how many planes stopped for each reason.
std::vector<std::string> cleaning_lines(const std::vector<CleanOutcome>& planes) {
  std::vector<std::string> lines;
  std::map<std::string_view, std::uint64_t> stops;
  std::uint64_t iterations = 0;
  for (const CleanOutcome& plane : planes) {
    ++stops[stop_name(plane)];
    iterations += plane.iterations;
  }
  if (std::any_of(planes.begin(), planes.end(),
                  [](const CleanOutcome& plane) { return plane.frame > 0; })) {
    for (const auto& [name, count] : stops)
      lines.push_back(fmt::format("{} in {}", name, counted(count, "plane")));
    return {fmt::format("CLEAN: {}; stopped by {}", counted(iterations, "iteration"),
                        fmt::join(lines, ", "))};
  }
  for (const CleanOutcome& plane : planes) {
    lines.push_back(fmt::format("CLEAN {}: stopped by {} after {} in {}", name_of(plane.pol),
                                stop_name(plane), counted(plane.iterations, "iteration"),
                                counted(plane.major_cycles, "major cycle")));
    if (plane.stop == CleanStop::no_data) continue;
    lines.push_back(
        fmt::format("  model {:.4g} Jy; peak left to clean {:.3g} and noise {:.3g} Jy/beam",
                    plane.model_flux, plane.peak, plane.noise));
  }
  return lines;
}

}  // namespace

std::string input_label(const InputOutcome& outcome) {
  if (outcome.field.empty()) return printable(outcome.input);
  return printable(fmt::format("{} ({})", outcome.input, outcome.field));
}

std::vector<std::string> input_details(const InputOutcome& outcome) {
  if (outcome.skipped) return {"skipped: whole, and made from this input with these settings"};
  const JobResult& result = outcome.result;
  const bool is_predicted = result.shape.products == std::vector{Product::visibilities};
  std::vector<std::string> lines{is_predicted
                                     ? counted(result.shape.frame_count, "row") + " predicted"
                                     : shape_line(result.shape)};
  if (result.non_finite_cells > 0) {
    lines.push_back(counted(result.non_finite_cells, "non-finite cell") + " counted as empty");
  }
  if (result.blank_planes > 0) {
    lines.push_back(counted(result.blank_planes, "polarisation plane") +
                    " left as NaN, having no weight");
  }
  if (result.gridding) lines.push_back(gridding_line(*result.gridding));
  for (std::string& line : sample_lines(result.samples)) lines.push_back(std::move(line));
  for (std::string& line : cleaning_lines(result.cleaning)) lines.push_back(std::move(line));
  for (const std::string& note : outcome.notes) lines.push_back("note: " + printable(note));
  return lines;
}

std::string describe_counts(const RunReport& report) {
  std::vector<std::string> parts;
  for (const auto& [status, words] : {std::pair{Status::skipped, "skipped"},
                                      {Status::failed, "failed"},
                                      {Status::stopped, "left for --resume"}}) {
    if (const std::size_t count = report.count(status); count > 0) {
      parts.push_back(fmt::format("{} of {} {}", count, report.outcome_count(), words));
    }
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe(const InputOutcome& outcome) {
  const std::string outputs = fmt::format("{}", fmt::join(outcome.outputs, ", "));
  std::string text = fmt::format("{} -> {}\n", input_label(outcome), printable(outputs));
  for (const std::string& line : input_details(outcome)) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace uvflow
