#include "io/uvfits/axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

Axis* role_of(const Axis& axis, Axes& axes) {
  if (axis.name == "COMPLEX") return &axes.complex;
  if (axis.name == "STOKES") return &axes.stokes;
  if (axis.name == "FREQ") return &axes.frequency;
  if (axis.name == "IF" || axis.name == "BAND") return &axes.band;
  if (axis.name == "RA") return &axes.ra;
  if (axis.name == "DEC") return &axes.dec;
  return nullptr;
}

void assign(Axis axis, Axes& axes) {
  // Some writers leave out the cards of the IF axis.
  if (axis.name.empty() && axis.length > 1) axis.name = "IF";
  if (axis.name.ends_with("LON") || axis.name.ends_with("LAT")) {
    throw Error(fmt::format("a {} axis is not supported: only RA and DEC are", axis.name));
  }
  Axis* role = role_of(axis, axes);
  if (role == nullptr && axis.length == 1) return;
  if (role == nullptr) {
    throw Error(fmt::format("a {} axis of length {} is not supported", axis.name, axis.length));
  }
  if (!role->name.empty()) {
    throw Error(
        fmt::format("two axes are {}{}", axis.name, role == &axes.band ? " or unnamed" : ""));
  }
  *role = std::move(axis);
}

void require(const Axis& axis, std::string_view name) {
  if (axis.name.empty()) throw Error(fmt::format("the visibilities have no {} axis", name));
}

}  // namespace

Axes identify_axes(const std::vector<Axis>& axes) {
  Axes found;
  for (const Axis& axis : axes) assign(axis, found);
  require(found.complex, "COMPLEX");
  require(found.stokes, "STOKES");
  require(found.frequency, "FREQ");
  if (found.complex.length != 2 && found.complex.length != 3) {
    throw Error(fmt::format("the COMPLEX axis has length {}, not 2 or 3", found.complex.length));
  }
  if (found.ra.length > 1 || found.dec.length > 1) {
    throw Error("several RA or DEC planes in a row are not supported");
  }
  if (found.dec.rotation_deg != 0) {
    throw Error(fmt::format("u and v are rotated by {} degrees (CROTA), which is not supported",
                            found.dec.rotation_deg));
  }
  if (const std::size_t count = found.band.length * found.frequency.length; count > max_channels) {
    throw Error(fmt::format("the rows have {} channels, and the limit is {}", count, max_channels));
  }
  return found;
}

std::vector<Pol> correlations_of(const Axis& stokes) {
  if (stokes.length > 4) {
    throw Error(fmt::format("the STOKES axis has length {}, and the limit is 4", stokes.length));
  }
  std::vector<Pol> correlations;
  for (std::size_t index = 0; index < stokes.length; ++index) {
    const double code = stokes.reference_value + stokes.steps_to(index) * stokes.step.value_or(1);
    const auto pol =
        std::abs(code) < 100 ? pol_from_code(static_cast<int>(std::lround(code))) : std::nullopt;
    if (!pol) throw Error(fmt::format("{} on the STOKES axis is not a polarisation", code));
    if (std::find(correlations.begin(), correlations.end(), *pol) != correlations.end()) {
      throw Error(fmt::format("the STOKES axis names {} twice", name_of(*pol)));
    }
    correlations.push_back(*pol);
  }
  return correlations;
}

}  // namespace uvflow::uvfits
