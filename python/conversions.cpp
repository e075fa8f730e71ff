#include "conversions.hpp"

namespace uvflow::python {
namespace {

template <typename T>
T member(nb::handle object, const char* name) {
  T value{};
  // Fetched first, as try_cast may not throw.
  const nb::object given = object.attr(name);
  if (nb::try_cast(given, value)) return value;
  throw nb::type_error((std::string(name) + " has the wrong type, or is out of range").c_str());
}

// NumPy's booleans are no bools, so their truth is asked for.
bool flag(nb::handle object, const char* name) {
  return static_cast<bool>(nb::bool_(object.attr(name)));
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

std::vector<Pol> axis_names_from(nb::handle data, const char* name) {
  const nb::object given = data.attr(name);
  if (nb::isinstance<nb::str>(given)) {
    throw nb::type_error(
        (std::string(name) + " must be a sequence in the array's order, as ('XX', 'YY')").c_str());
  }
  return nb::len(given) == 0 ? std::vector<Pol>{} : pols_from(data, name);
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
  const nb::object given = data.attr("frequencies_hz");
  // Finding out that a list is no array costs more than reading it.
  const bool is_plain = nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given);
  if (!is_plain) require_plain_numbers(given, "frequencies_hz");
  if (is_plain || !nb::try_cast(given, array, false)) {
    return member<std::vector<double>>(data, "frequencies_hz");
  }
  return {array.data(), array.data() + array.size()};
}

StokesConvention convention_from(nb::handle data) {
  return flag(data, "stokes_is_sum") ? StokesConvention::sum : StokesConvention::mean;
}

std::shared_ptr<CleanMask> mask_from(nb::handle clean) {
  if (clean.attr("mask").is_none()) return {};
  using Mask = nb::ndarray<const bool, nb::ndim<4>, nb::c_contig, nb::device::cpu>;
  const auto mask = member<Mask>(clean, "mask");
  return std::make_shared<CleanMask>(CleanMask{static_cast<int>(mask.shape(3)),
                                               static_cast<int>(mask.shape(2)),
                                               mask.shape(1),
                                               mask.shape(0),
                                               {mask.data(), mask.data() + mask.size()}});
}

std::optional<CleanSettings> clean_from(nb::handle clean) {
  if (clean.is_none()) return {};
  CleanSettings settings{.max_iterations = member<std::uint32_t>(clean, "max_iterations"),
                         .gain = member<double>(clean, "gain"),
                         .major_gain = member<double>(clean, "major_gain"),
                         .threshold_jy = member<double>(clean, "threshold_jy"),
                         .auto_threshold_sigma = member<double>(clean, "auto_threshold_sigma"),
                         .auto_mask_sigma = member<double>(clean, "auto_mask_sigma"),
                         .mask = mask_from(clean)};
  if (const nb::object beam = clean.attr("beam"); !beam.is_none()) {
    settings.beam = {member<double>(beam, "major_deg"), member<double>(beam, "minor_deg"),
                     member<double>(beam, "angle_deg")};
  }
  return settings;
}

}  // namespace

Input::Input(nb::handle data, nb::handle stream) : borrowed(stream) {
  if (!nb::hasattr(data, nb::str("stokes_is_sum"))) {
    throw nb::type_error("the data must be uvflow.Planes or uvflow.Visibilities");
  }
  // First, so that the stream is that of the library whose array the images are like.
  const View values = borrowed.input(data.attr("values"), "values");
  if (nb::hasattr(data, nb::str("uvw_m"))) {
    arrays = Visibilities{.uvw_m = borrowed.input(data.attr("uvw_m"), "uvw_m"),
                          .frequencies_hz = frequencies_from(data)};
  } else {
    arrays = Planes{.u_step_wavelengths = member<double>(data, "u_step_wavelengths"),
                    .v_step_wavelengths = member<double>(data, "v_step_wavelengths"),
                    .u_origin = member<std::optional<std::int64_t>>(data, "u_origin"),
                    .v_origin = member<std::optional<std::int64_t>>(data, "v_origin")};
  }
  std::visit(
      [&](auto& input) {
        input.values = values;
        input.weights = borrowed.input(data.attr("weights"), "weights");
        input.correlations = axis_names_from(data, "correlations");
        input.convention = convention_from(data);
      },
      arrays);
}

PredictionInput::PredictionInput(nb::handle model_data, nb::handle sampling_data, nb::handle stream)
    : borrowed(stream),
      model{borrowed.input(model_data.attr("pixels_jy"), "pixels_jy"),
            member<double>(model_data, "pixel_rad"), axis_names_from(model_data, "pols"),
            frequencies_from(model_data)},
      sampling{borrowed.input(sampling_data.attr("uvw_m"), "uvw_m"),
               frequencies_from(sampling_data), axis_names_from(sampling_data, "correlations"),
               convention_from(sampling_data)} {}

ImageSettings settings_from(nb::handle settings) {
  return {.pols = pols_from(settings, "pols"),
          .psf = flag(settings, "psf"),
          .clean = clean_from(settings.attr("clean")),
          .width = member<int>(settings, "width"),
          .height = member<int>(settings, "height"),
          .pixel_rad = member<double>(settings, "pixel_rad"),
          .epsilon = member<double>(settings, "epsilon"),
          .corrects_w = flag(settings, "corrects_w"),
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

}  // namespace uvflow::python
