#include "uvflow/simulation.hpp"

#include <fmt/format.h>

#include "io/simulate/planes_writer.hpp"
#include "io/simulate/uvfits_writer.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

simulate::Basis basis_of(const Simulation& simulation) {
  using simulate::Basis;
  if (simulation.basis.empty()) return simulation.makes_planes ? Basis::stokes : Basis::linear;
  if (simulation.basis == "stokes") return Basis::stokes;
  if (simulation.basis == "linear") return Basis::linear;
  if (simulation.basis == "circular") return Basis::circular;
  throw Error(fmt::format("--basis: '{}' is not linear, circular or stokes", simulation.basis));
}

simulate::ArrayModel array_of(const Simulation& simulation) {
  simulate::ArrayModel array =
      simulate::named_array(simulation.array.empty() ? "demo" : simulation.array);
  const auto change = [](auto& setting, auto value) {
    if (value > 0) setting = value;
  };
  change(array.antenna_count, simulation.antennas);
  change(array.hours.count, simulation.times);
  change(array.band_hz.count, simulation.channels);
  change(array.field.width, simulation.width);
  change(array.field.height, simulation.height);
  change(array.field.pixel_rad, simulation.pixel_rad);
  array.seed = simulation.seed;
  // A snapshot has no span of hours for more integrations to share.
  constexpr double integration_hours = 2.0 / 3600;
  if (array.hours.step() == 0) array.hours.last += (array.hours.count - 1) * integration_hours;
  return array;
}

void check_counts(const Simulation& simulation) {
  const auto check = [](std::string_view name, int count, int least, int most) {
    if (count < least || count > most) {
      throw Error(fmt::format("the number of {} must be from 1 to {}", name, most));
    }
  };
  check("sources", simulation.sources, 1, 100'000);
  check("correlations", simulation.correlations, 1, 4);
  check("frames", simulation.frames, 1, 100'000'000);
  if (simulation.width < 0 || simulation.height < 0 || !(simulation.pixel_rad >= 0)) {
    throw Error("the image's size and pixel must be positive");
  }
  check("antennas", simulation.antennas, 0, 2047);
  check("times", simulation.times, 0, 10'000'000);
  check("channels", simulation.channels, 0, 1'000'000);
}

}  // namespace

void simulate_file(const std::filesystem::path& path, const Simulation& simulation) {
  check_counts(simulation);
  const Existing existing = simulation.overwrite ? Existing::overwrite : Existing::keep;
  const simulate::ArrayModel array = array_of(simulation);
  const bool is_demo =
      simulation.array == "demo" || (simulation.array.empty() && !simulation.makes_planes);
  const std::string sky_name = !simulation.sky.empty() ? simulation.sky
                               : is_demo               ? "galaxy"
                                                       : "points";
  const simulate::Sky sky =
      simulate::named_sky(sky_name, array.field, simulation.sources, simulation.seed);
  if (simulation.makes_planes) {
    if (simulation.noise_jy != 0) throw Error("--noise applies to UVFITS only");
    simulate::write_planes(
        path,
        {.field = array.field,
         .sky = sky,
         .basis = basis_of(simulation),
         .correlation_count = simulation.correlations,
         .frame_count = simulation.frames,
         .weights = simulation.weights,
         .coverage = simulation.array.empty() ? std::nullopt : std::optional(array)},
        existing);
  } else {
    if (simulation.frames != 1) throw Error("--frames applies to planes only");
    simulate::write_uvfits(path,
                           {array, sky, basis_of(simulation), simulation.correlations,
                            simulation.noise_jy, simulation.weights},
                           existing);
  }
}

}  // namespace uvflow
