#include <fmt/format.h>

#include <algorithm>

#include "io/batch/inputs.hpp"
#include "io/batch/job.hpp"
#include "io/batch/opened_input.hpp"
#include "io/fits/dates.hpp"
#include "io/report/text.hpp"
#include "kernels/error.hpp"
#include "pipeline/recipe.hpp"
#include "pipeline/row_index.hpp"
#include "uvflow/files.hpp"

namespace uvflow {
namespace {

using Facts = decltype(Description::facts);

void add(Facts& facts, std::string_view label, std::string_view text) {
  if (!text.empty()) facts.emplace_back(label, text);
}

std::string with_prefix(double value, std::string_view unit, int digits) {
  const int thousands = value > 0 ? std::clamp(static_cast<int>(std::log10(value)) / 3, 0, 4) : 0;
  return fmt::format("{:.{}g} {}{}", value / std::pow(1000, thousands), digits,
                     std::array{"", "k", "M", "G", "T"}.at(thousands), unit);
}

void add_observation(Facts& facts, const Observation& observation) {
  add(facts, "source", observation.object);
  add(facts, "telescope", observation.telescope);
  if (!observation.phase_centre) return;
  std::string frame = observation.frame;
  if (observation.equinox && frame != "ICRS") frame += fmt::format(" {:g}", *observation.equinox);
  add(facts, "phase centre",
      fmt::format("RA {:.7f} deg, Dec {:+.7f} deg {}", observation.phase_centre->ra_deg,
                  observation.phase_centre->dec_deg, frame));
}

void add_planes(Facts& facts, const PlaneFile& file) {
  const PlaneInput& input = file.input;
  add_observation(facts, file.observation);
  add(facts, "date", file.observation.date);
  add(facts, "cells",
      fmt::format("{} x {}, {} weights", input.u.size, input.v.size,
                  input.weight ? "with" : "without"));
  add(facts, "frames", std::to_string(input.frame_count));
  const std::vector<Pol> correlations = input.pols();
  add(facts, "polarisations", names_of(correlations));
  std::string pixel = "no scale";
  if (input.has_scale) {
    const std::string x = format_angle(input.u.pixel_rad());
    const std::string y = format_angle(input.v.pixel_rad());
    pixel = x == y ? x : x + " x " + y;
  }
  add(facts, "image",
      fmt::format("{} x {} pixels of {}, in {}", input.u.size, input.v.size, pixel,
                  names_of(default_plane_polarisations(correlations))));
}

void add_times(Facts& facts, const std::vector<TimeStep>& times) {
  if (times.empty()) return add(facts, "times", "not recorded");
  const auto date_of = [](const TimeStep& step) {
    return date_of_mjd(step.jd - mjd_zero_jd).value_or(fmt::format("JD {}", step.jd));
  };
  add(facts, "times",
      times.size() == 1 ? "1, at " + date_of(times.front())
                        : fmt::format("{}, from {} to {}", times.size(), date_of(times.front()),
                                      date_of(times.back())));
}

void add_frequencies(Facts& facts, const VisibilityInput& input) {
  for (const FrequencySetup& setup : input.setups) {
    const auto [low, high] = std::minmax_element(
        setup.channels.begin(), setup.channels.end(),
        [](const Channel& a, const Channel& b) { return a.frequency_hz < b.frequency_hz; });
    std::string text = with_prefix(low->frequency_hz, "Hz", 7);
    if (high != low) text += " to " + with_prefix(high->frequency_hz, "Hz", 7);
    add(facts, "frequencies",
        fmt::format("{}; {} x {} (bands x channels)", text, input.layout.band_count,
                    setup.channels.size() / input.layout.band_count));
  }
}

void add_survey(Facts& facts, const Survey& survey) {
  const SampleAccount& account = survey.samples.front();
  const auto count = [&](Fate fate) {
    return static_cast<double>(account.counts[static_cast<std::size_t>(fate)]);
  };
  const double unusable = count(Fate::flagged) + count(Fate::flag_table) + count(Fate::not_finite);
  add(facts, "flagged",
      fmt::format("{:.1f}% of the cross-correlations in {}",
                  100 * unusable / std::max(unusable + count(Fate::used), 1.0),
                  name_of(account.pol)));
  require_samples(survey.samples);
  add(facts, "uv range",
      fmt::format("{} to {}; |w| up to {}", with_prefix(survey.min_uv_wavelengths, "lambda", 3),
                  with_prefix(survey.max_uv_wavelengths, "lambda", 3),
                  with_prefix(survey.max_w_wavelengths, "lambda", 3)));
  add(facts, "image",
      fmt::format("--size {} --scale {} --pol {}", survey.image.width,
                  format_angle(survey.image.pixel_rad), name_of(account.pol)));
}

void add_field(Facts& facts, const OpenedField& field, Pipeline& imager, ThreadPool& pool) {
  const VisibilityInput& input = field.input;
  add_observation(facts, field.observation);
  add(facts, "rows", std::to_string(input.row_count));
  add_times(facts, index_times(input, pool));
  add_frequencies(facts, input);
  const std::vector<Pol> formable = formable_polarisations(input.correlations);
  add(facts, "polarisations",
      fmt::format("{}; can image {}", names_of(input.correlations),
                  formable.empty() ? "none" : names_of(formable)));
  add_survey(facts, imager.survey(input, {}));
}

// Starting a GPU takes longer than most surveys.
Pipeline surveying_imager() {
  try {
    return Pipeline({.device = {DeviceChoice::Kind::cpu}});
  } catch (const DeviceError&) {
    return Pipeline({});
  }
}

std::vector<Description> descriptions_of(const BatchInput& input, const FileOptions& options,
                                         std::optional<Pipeline>& imager, ThreadPool& pool) {
  if (!input.error.empty()) throw Error(input.error);
  const OpenedInput opened =
      open_for_imaging(input.path, {options.fields, options.data_column}, pool);
  std::vector<Description> all;
  if (opened.planes) {
    all.push_back({input.path, "gridded planes"});
    add_planes(all.back().facts, *opened.planes);
  }
  for (const OpenedField& field : opened.fields) {
    all.push_back(
        {input.path, fmt::format("visibilities, field {}", field.input.fields.front().id)});
    if (!imager) imager = surveying_imager();
    all.back().error = error_of([&] { add_field(all.back().facts, field, *imager, pool); });
  }
  for (const std::string& note : opened.notes) add(all.at(all.size() - 1).facts, "note", note);
  return all;
}

}  // namespace

void describe_files(const std::vector<std::string>& inputs, const FileOptions& options,
                    const std::function<void(const Description&)>& on_description) {
  if (!on_description) throw Error("the function for descriptions is empty");
  std::optional<Pipeline> imager;
  ThreadPool pool(available_cores());
  for (const BatchInput& input : list_inputs_to_describe(inputs)) {
    std::vector<Description> all;
    const std::string error =
        error_of([&] { all = descriptions_of(input, options, imager, pool); });
    if (!error.empty()) all = {{.input = input.path, .error = error}};
    for (const Description& description : all) on_description(description);
  }
}

}  // namespace uvflow
