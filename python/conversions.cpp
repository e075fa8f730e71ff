#include "conversions.hpp"

#include <algorithm>

namespace uvflow::python {
namespace {

// In the order of Element.
const std::array dtypes{nb::dtype<float>(), nb::dtype<double>(), nb::dtype<std::complex<float>>(),
                        nb::dtype<std::complex<double>>()};

template <typename Void, typename Array>
BasicView<Void> borrow(nb::handle given, const char* name, std::vector<Array>& kept) {
  if (given.is_none()) return {};
  Array& array = kept.emplace_back();
  const bool is_array = nb::try_cast(given, array, false);
  const auto* dtype = std::find(dtypes.begin(), dtypes.end(), array.dtype());
  if (!is_array || dtype == dtypes.end() || array.ndim() > Axes::max_rank) {
    throw Error(std::string(name) +
                (std::is_const_v<Void> ? ": it must be an" : ": it must be a writable") +
                " array of float32, float64, complex64 or complex128, in native byte order, with "
                "at most four axes");
  }
  BasicView<Void> view(array.data(), static_cast<Element>(dtype - dtypes.begin()), {});
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    view.shape.push_back(static_cast<std::int64_t>(array.shape(axis)));
    view.strides.push_back(array.stride(axis));
  }
  return view;
}

template <typename T>
T member(nb::handle object, const char* name) {
  T value{};
  if (nb::try_cast(object.attr(name), value)) return value;
  throw nb::type_error((std::string(name) + " has the wrong type, or is out of range").c_str());
}

// A string is read as the command line reads it. A sequence keeps its order.
std::vector<Pol> pols_from(nb::handle object, const char* name) {
  const nb::object given = object.attr(name);
  if (nb::isinstance<nb::str>(given)) return parse_polarisations(member<std::string>(object, name));
  std::vector<Pol> pols;
  for (const std::string& text : member<std::vector<std::string>>(object, name)) {
    for (const Pol pol : parse_polarisations(text)) pols.push_back(pol);
  }
  return pols;
}

std::vector<Pol> correlations_from(nb::handle data) {
  if (nb::isinstance<nb::str>(data.attr("correlations"))) {
    throw nb::type_error("correlations must be a sequence in the array's order, as ('XX', 'YY')");
  }
  return pols_from(data, "correlations");
}

std::vector<IndexRange> ranges_from(nb::handle settings, const char* name) {
  std::vector<IndexRange> ranges;
  using Ends = std::pair<std::size_t, std::size_t>;
  for (const auto& [first, last] : member<std::vector<Ends>>(settings, name)) {
    ranges.push_back({first, last});
  }
  return ranges;
}

UvRange uv_range_from(nb::handle settings, const char* name) {
  const auto [min, max] = member<std::pair<double, double>>(settings, name);
  return {min, max};
}

Weighting::Scheme scheme_from(const std::string& name) {
  if (name == "natural") return Weighting::Scheme::natural;
  if (name == "uniform") return Weighting::Scheme::uniform;
  if (name == "briggs") return Weighting::Scheme::briggs;
  throw Error("the weighting must be 'natural', 'uniform' or 'briggs'");
}

int plane_count_from(nb::handle settings, const char* name) {
  return settings.attr(name).equal(nb::str("all")) ? one_plane_each : member<int>(settings, name);
}

// Item by item, a long array would cost more than imaging a small one.
std::vector<double> frequencies_from(nb::handle data) {
  nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu> array;
  if (!nb::try_cast(data.attr("frequencies_hz"), array, false)) {
    return member<std::vector<double>>(data, "frequencies_hz");
  }
  return {array.data(), array.data() + array.size()};
}

nb::dict to_python(const GriddingChoice& plan) {
  nb::dict fields;
  fields["support"] = plan.support;
  fields["grid_width"] = plan.grid_width;
  fields["grid_height"] = plan.grid_height;
  fields["w_method"] = w_method_names.at(static_cast<std::size_t>(plan.w_method));
  fields["w_terms"] = plan.w_terms;
  fields["expected_error"] = plan.expected_error;
  return fields;
}

}  // namespace

View Borrowed::input(nb::handle array, const char* name) {
  return borrow<const void>(array, name, inputs_);
}

MutableView Borrowed::output(nb::handle array, const char* name) {
  return borrow<void>(array, name, outputs_);
}

Input::Input(nb::handle data, nb::handle values, nb::handle weights, nb::handle uvw_m) {
  if (!uvw_m.is_none() || !nb::hasattr(data, "u_origin")) {
    arrays = Visibilities{.uvw_m = borrowed.input(uvw_m, "uvw_m"),
                          .frequencies_hz = frequencies_from(data)};
  } else {
    arrays = Planes{.u_step_wavelengths = member<double>(data, "u_step_wavelengths"),
                    .v_step_wavelengths = member<double>(data, "v_step_wavelengths"),
                    .u_origin = member<std::optional<std::int64_t>>(data, "u_origin"),
                    .v_origin = member<std::optional<std::int64_t>>(data, "v_origin")};
  }
  std::visit(
      [&](auto& input) {
        input.values = borrowed.input(values, "values");
        input.weights = borrowed.input(weights, "weights");
        input.correlations = correlations_from(data);
        if (member<bool>(data, "stokes_is_sum")) input.convention = StokesConvention::sum;
      },
      arrays);
}

ImageSettings settings_from(nb::handle settings) {
  return {.pols = pols_from(settings, "pols"),
          .psf = member<bool>(settings, "psf"),
          .width = member<int>(settings, "width"),
          .height = member<int>(settings, "height"),
          .pixel_rad = member<double>(settings, "pixel_rad"),
          .epsilon = member<double>(settings, "epsilon"),
          .corrects_w = member<bool>(settings, "corrects_w"),
          .max_w_wavelengths = member<std::optional<double>>(settings, "max_w_wavelengths"),
          .weighting = {scheme_from(member<std::string>(settings, "weighting")),
                        member<double>(settings, "robustness")},
          .taper_rad = member<double>(settings, "taper_rad"),
          .uv_wavelengths = uv_range_from(settings, "uv_wavelengths"),
          .uv_metres = uv_range_from(settings, "uv_metres"),
          .channels = ranges_from(settings, "channels"),
          .times = ranges_from(settings, "times"),
          .channels_out = plane_count_from(settings, "channels_out"),
          .intervals_out = plane_count_from(settings, "intervals_out")};
}

nb::object to_numpy(const View& view, nb::handle owner) {
  if (!view.is_present()) return nb::none();
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  const nb::ndarray<nb::numpy> array(const_cast<void*>(view.data), shape.size(), shape.data(),
                                     owner, nullptr,
                                     dtypes.at(static_cast<std::size_t>(view.element)));
  return owner.is_valid() ? nb::cast(array) : nb::cast(array, nb::rv_policy::copy);
}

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
      counts[nb::cast(fate_labels.at(fate).key)] = account.counts.at(fate);
    }
    samples[nb::cast(name_of(account.pol))] = counts;
  }
  std::vector<double> frequencies_hz;
  for (const Interval& channel : result.shape.channels_hz) frequencies_hz.push_back(channel.centre);
  nb::dict fields;
  fields["pols"] = to_python(result.shape.pols);
  fields["pixel_x_rad"] = result.shape.pixel_x_rad;
  fields["pixel_y_rad"] = result.shape.pixel_y_rad;
  fields["frequencies_hz"] = frequencies_hz;
  fields["weight_sums"] = result.weight_sums;
  fields["non_finite_cells"] = result.non_finite_cells;
  fields["samples"] = samples;
  fields["plan"] = result.gridding ? nb::object(to_python(*result.gridding)) : nb::none();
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
