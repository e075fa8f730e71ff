#include <fmt/format.h>

#include "apps/commands.hpp"
#include "io/simulate/planes_writer.hpp"
#include "io/simulate/uvfits_writer.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

simulate::Basis basis_of(const SimulateCommand& command) {
  using simulate::Basis;
  if (command.basis.empty()) return command.makes_planes ? Basis::stokes : Basis::linear;
  if (command.basis == "stokes") return Basis::stokes;
  if (command.basis == "linear") return Basis::linear;
  if (command.basis == "circular") return Basis::circular;
  throw Error(fmt::format("--basis: '{}' is not linear, circular or stokes", command.basis));
}

simulate::ArrayModel array_of(const SimulateCommand& command) {
  simulate::ArrayModel array =
      simulate::named_array(command.array.empty() ? "demo" : command.array);
  const auto change = [](auto& setting, auto value) {
    if (value > 0) setting = value;
  };
  change(array.antenna_count, command.antennas);
  change(array.hours.count, command.times);
  change(array.band_hz.count, command.channels);
  change(array.field.width, command.width);
  change(array.field.height, command.height);
  change(array.field.pixel_rad, command.pixel_rad);
  array.seed = command.seed;
  // A snapshot has no span of hours for more integrations to share.
  constexpr double integration_hours = 2.0 / 3600;
  if (array.hours.step() == 0) array.hours.last += (array.hours.count - 1) * integration_hours;
  return array;
}

}  // namespace

int run(const SimulateCommand& command) {
  const simulate::ArrayModel array = array_of(command);
  const bool is_demo = command.array == "demo" || (command.array.empty() && !command.makes_planes);
  const std::string sky_name = !command.sky.empty() ? command.sky : is_demo ? "galaxy" : "points";
  const simulate::Sky sky =
      simulate::named_sky(sky_name, array.field, command.sources, command.seed);
  if (command.makes_planes) {
    if (command.noise_jy != 0) throw Error("--noise applies to UVFITS only");
    simulate::write_planes(
        command.path,
        {.field = array.field,
         .sky = sky,
         .basis = basis_of(command),
         .correlation_count = command.correlations,
         .frame_count = command.frames,
         .weights = command.weights,
         .coverage = command.array.empty() ? std::nullopt : std::optional(array)},
        command.existing);
  } else {
    if (command.frames != 1) throw Error("--frames applies to planes only");
    simulate::write_uvfits(
        command.path,
        {array, sky, basis_of(command), command.correlations, command.noise_jy, command.weights},
        command.existing);
  }
  return exit_success;
}

}  // namespace uvflow
