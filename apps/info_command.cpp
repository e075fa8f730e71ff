#include <fmt/format.h>

#include <algorithm>

#include "apps/commands.hpp"
#include "io/batch/opened_input.hpp"
#include "io/fits/dates.hpp"
#include "io/report/text.hpp"
#include "kernels/error.hpp"
#include "pipeline/row_index.hpp"

namespace uvflow {
namespace {

void print_line(std::string_view label, std::string_view text) {
  if (!text.empty()) fmt::print("  {:<15}{}\n", label, printable(text));
}

std::string with_prefix(double value, std::string_view unit, int digits) {
  const int thousands = value > 0 ? std::clamp(static_cast<int>(std::log10(value)) / 3, 0, 4) : 0;
  return fmt::format("{:.{}g} {}{}", value / std::pow(1000, thousands), digits,
                     std::array{"", "k", "M", "G", "T"}.at(thousands), unit);
}

void print_observation(const Observation& observation) {
  print_line("source", observation.object);
  print_line("telescope", observation.telescope);
  if (!observation.phase_centre) return;
  std::string frame = observation.frame;
  if (observation.equinox && frame != "ICRS") frame += fmt::format(" {:g}", *observation.equinox);
  print_line("phase centre",
             fmt::format("RA {:.7f} deg, Dec {:+.7f} deg {}", observation.phase_centre->ra_deg,
                         observation.phase_centre->dec_deg, frame));
}

void print_planes(const PlaneFile& file) {
  const PlaneInput& input = file.input;
  print_observation(file.observation);
  print_line("date", file.observation.date);
  print_line("cells", fmt::format("{} x {}, {} weights", input.u.size, input.v.size,
                                  input.weight ? "with" : "without"));
  print_line("frames", std::to_string(input.frame_count));
  const std::vector<Pol> correlations = input.pols();
  print_line("polarisations", names_of(correlations));
  std::string pixel = "no scale";
  if (input.has_scale) {
    const std::string x = format_angle(input.u.pixel_rad());
    const std::string y = format_angle(input.v.pixel_rad());
    pixel = x == y ? x : x + " x " + y;
  }
  print_line("image", fmt::format("{} x {} pixels of {}, in {}", input.u.size, input.v.size, pixel,
                                  names_of(default_plane_polarisations(correlations))));
}

void print_times(const std::vector<TimeStep>& times) {
  if (times.empty()) return print_line("times", "not recorded");
  const auto date_of = [](const TimeStep& step) {
    return date_of_mjd(step.jd - mjd_zero_jd).value_or(fmt::format("JD {}", step.jd));
  };
  print_line("times", times.size() == 1
                          ? "1, at " + date_of(times.front())
                          : fmt::format("{}, from {} to {}", times.size(), date_of(times.front()),
                                        date_of(times.back())));
}

void print_frequencies(const VisibilityInput& input) {
  for (const FrequencySetup& setup : input.setups) {
    const auto [low, high] = std::minmax_element(
        setup.channels.begin(), setup.channels.end(),
        [](const Channel& a, const Channel& b) { return a.frequency_hz < b.frequency_hz; });
    std::string text = with_prefix(low->frequency_hz, "Hz", 7);
    if (high != low) text += " to " + with_prefix(high->frequency_hz, "Hz", 7);
    print_line("frequencies",
               fmt::format("{}; {} x {} (bands x channels)", text, input.layout.band_count,
                           setup.channels.size() / input.layout.band_count));
  }
}

void print_survey(const Survey& survey) {
  const SampleAccount& account = survey.samples.front();
  const auto count = [&](Fate fate) {
    return static_cast<double>(account.counts[static_cast<std::size_t>(fate)]);
  };
  const double unusable = count(Fate::flagged) + count(Fate::flag_table) + count(Fate::not_finite);
  print_line("flagged", fmt::format("{:.1f}% of the cross-correlations in {}",
                                    100 * unusable / std::max(unusable + count(Fate::used), 1.0),
                                    name_of(account.pol)));
  require_samples(survey.samples);
  print_line("uv range", fmt::format("{} to {}; |w| up to {}",
                                     with_prefix(survey.min_uv_wavelengths, "lambda", 3),
                                     with_prefix(survey.max_uv_wavelengths, "lambda", 3),
                                     with_prefix(survey.max_w_wavelengths, "lambda", 3)));
  print_line("image", fmt::format("--size {} --scale {} --pol {}", survey.image.width,
                                  format_angle(survey.image.pixel_rad), name_of(account.pol)));
}

void print_field(const OpenedField& field, Pipeline& imager, ThreadPool& pool) {
  const VisibilityInput& input = field.input;
  print_observation(field.observation);
  print_line("rows", std::to_string(input.row_count));
  print_times(index_times(input, pool));
  print_frequencies(input);
  const std::vector<Pol> formable = formable_polarisations(input.correlations);
  print_line("polarisations", fmt::format("{}; can image {}", names_of(input.correlations),
                                          formable.empty() ? "none" : names_of(formable)));
  print_survey(imager.survey(input, {}));
}

// Starting a GPU takes longer than most surveys.
Pipeline surveying_imager() {
  try {
    return Pipeline({.device = {DeviceChoice::Kind::cpu}});
  } catch (const DeviceError&) {
    return Pipeline({});
  }
}

}  // namespace

int run(const InfoCommand& command) {
  int status = exit_success;
  const auto guard = [&](const BatchInput& input, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      std::fflush(stdout);
      std::fputs(complaint(input.path.string(), error.what()).c_str(), stderr);
      status = exit_some_failed;
    }
  };
  std::optional<Pipeline> imager;
  ThreadPool pool(available_cores());
  for (const BatchInput& input : list_inputs_to_describe(command.inputs)) {
    guard(input, [&] {
      if (!input.error.empty()) throw Error(input.error);
      const OpenedInput opened =
          open_for_imaging(input.path, {command.fields, command.data_column}, pool);
      const std::string name = printable(input.path.string());
      if (opened.planes) {
        fmt::print("{}: gridded planes\n", name);
        print_planes(*opened.planes);
      }
      for (const OpenedField& field : opened.fields) {
        fmt::print("{}: visibilities, field {}\n", name, field.input.fields.front().id);
        if (!imager) imager = surveying_imager();
        guard(input, [&] { print_field(field, *imager, pool); });
      }
      for (const std::string& note : opened.notes) print_line("note", note);
    });
  }
  return status;
}

}  // namespace uvflow
