#include "conversions.hpp"

namespace uvflow::python {
namespace {

nb::dict to_python(const GriddingChoice& plan) {
  nb::dict fields;
  fields["support"] = plan.support;
  fields["grid_width"] = plan.grid_width;
  fields["grid_height"] = plan.grid_height;
  fields["w_method"] = w_method_names.at(static_cast<std::size_t>(plan.w_method));
  fields["w_terms"] = plan.w_terms;
  fields["reprojected"] = plan.reprojected;
  fields["expected_error"] = plan.expected_error;
  return fields;
}

nb::dict to_python(const CleanOutcome& outcome, const std::optional<Beam>& beam) {
  nb::dict fields;
  fields["polarisation"] = outcome.pol == Pol::none ? "" : name_of(outcome.pol);
  fields["frame"] = outcome.frame;
  fields["stopped_by"] = clean_stop_names.at(static_cast<std::size_t>(outcome.stop));
  fields["iterations"] = outcome.iterations;
  fields["major_cycles"] = outcome.major_cycles;
  fields["model_flux"] = outcome.model_flux;
  fields["peak"] = outcome.peak;
  fields["noise"] = outcome.noise;
  fields["beam"] = beam ? nb::module_::import_("uvflow").attr("Beam")(
                              beam->major_deg, beam->minor_deg, beam->angle_deg)
                        : nb::none();
  return fields;
}

}  // namespace

nb::tuple to_python(const Axes& axes) {
  return nb::tuple(nb::cast(std::vector(axes.begin(), axes.end())));
}

nb::tuple to_python(const std::vector<Pol>& pols) {
  nb::list names;
  for (const Pol pol : pols) {
    if (pol != Pol::none) names.append(name_of(pol));
  }
  return nb::tuple(names);
}

nb::dict to_python(const Result& result) {
  nb::dict samples;
  for (const SampleAccount& account : result.samples) {
    nb::dict counts;
    for (int fate = 0; fate < fate_count; ++fate) {
      // nanobind keeps the Python string that it makes of a C string.
      counts[fate_labels.at(fate).key.data()] = account.counts.at(fate);
    }
    samples[nb::cast(name_of(account.pol))] = counts;
  }
  std::vector<double> frequencies_hz;
  for (const Interval& channel : result.shape.channels_hz) frequencies_hz.push_back(channel.centre);
  nb::list cleaning;
  for (std::size_t i = 0; i < result.cleaning.size(); ++i) {
    cleaning.append(to_python(result.cleaning[i], result.beams.at(i)));
  }
  nb::dict fields;
  fields["pols"] = to_python(result.shape.pols);
  fields["pixel_x_rad"] = result.shape.pixel_x_rad;
  fields["pixel_y_rad"] = result.shape.pixel_y_rad;
  fields["frequencies_hz"] = frequencies_hz;
  fields["weight_sums"] = result.weight_sums;
  fields["non_finite_cells"] = result.non_finite_cells;
  fields["samples"] = samples;
  fields["plan"] = result.gridding ? nb::object(to_python(*result.gridding)) : nb::none();
  fields["cleaning"] = cleaning;
  return fields;
}

nb::dict to_python(const Timings& timings) {
  nb::dict stages;
  for (const StageTiming& timing : timings.stages) {
    nb::dict figures;
    figures["count"] = timing.figures.count;
    figures["total_ms"] = timing.figures.total_ms;
    figures["median_ms"] = timing.figures.median_ms;
    figures["p95_ms"] = timing.figures.p95_ms;
    figures["bytes"] = timing.figures.bytes;
    stages[nb::cast(name_of(timing.stage))] = figures;
  }
  nb::dict fields;
  fields["startup_ms"] = timings.startup_ms;
  fields["wall_ms"] = timings.wall_ms;
  fields["overlap"] = timings.overlap;
  fields["bottleneck"] = timings.bottleneck;
  fields["stages"] = stages;
  return fields;
}

}  // namespace uvflow::python
