#include "api/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow {
namespace {

constexpr std::size_t max_channels = std::size_t{1} << 24;

Axes squeezed(const Axes& shape) {
  Axes kept;
  for (const std::int64_t size : shape) {
    if (size != 1) kept.push_back(size);
  }
  return kept;
}

}  // namespace

std::vector<Pol> named_or_stokes_i(const std::vector<Pol>& pols) {
  return pols.empty() ? std::vector{Pol::I} : pols;
}

void check_names(std::span<const Pol> pols, std::string_view name) {
  if (pols.size() > max_polarisations)
    throw Error(fmt::format("there are more than four {}", name));
  for (const Pol pol : pols) {
    if (!pol_from_code(static_cast<int>(pol)) || std::count(pols.begin(), pols.end(), pol) > 1) {
      throw Error(
          fmt::format("the {} {} must each have a name of their own", name, names_of(pols)));
    }
  }
}

void check_frequencies(std::span<const double> frequencies_hz, std::string_view name) {
  if (frequencies_hz.empty() || frequencies_hz.size() > max_channels ||
      !std::all_of(frequencies_hz.begin(), frequencies_hz.end(),
                   [](double hz) { return hz > 0 && std::isfinite(hz); })) {
    throw Error(fmt::format("{}: there must be 1 to {}, all positive", name, max_channels));
  }
}

void check_shape(const View& view, std::string_view name, const Axes& shape) {
  if (view.is_present() && squeezed(view.shape) != squeezed(shape)) {
    refuse_shape(name, view.shape, to_string(shape));
  }
}

void check_packed(const Array& array, Element element) {
  if (array.element != element || !array.is_packed() ||
      reinterpret_cast<std::uintptr_t>(array.first) % size_of(element) != 0) {
    throw Error(fmt::format("{}: it must be a packed, aligned array of {}{}", array.name,
                            is_complex(element) ? "complex" : "float", 8 * size_of(element)));
  }
}

void check_samples(const View& values, const View& weights, std::span<const Pol> correlations) {
  packed_bytes(values, "values");
  if (!is_complex(values.element)) throw Error("values: they must be complex");
  if (weights.is_present()) {
    packed_bytes(weights, "weights");
    if (is_complex(weights.element)) throw Error("weights: they must be real");
  }
  check_names(correlations, "correlations");
}

void refuse_shape(std::string_view name, const Axes& shape, std::string_view wanted) {
  throw Error(fmt::format("{}: the shape is {}, and must be {}", name, to_string(shape), wanted));
}

}  // namespace uvflow
