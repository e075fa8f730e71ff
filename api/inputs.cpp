#include "api/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow {

void check_samples(const View& values, const View& weights, std::span<const Pol> correlations) {
  packed_bytes(values, "values");
  if (!is_complex(values.element)) throw Error("values: they must be complex");
  if (weights.is_present()) {
    packed_bytes(weights, "weights");
    if (is_complex(weights.element)) throw Error("weights: they must be real");
  }
  if (correlations.size() > max_polarisations) throw Error("there are more than four correlations");
  for (const Pol pol : correlations) {
    if (!pol_from_code(static_cast<int>(pol)) ||
        std::count(correlations.begin(), correlations.end(), pol) > 1) {
      throw Error(fmt::format("the correlations {} must each have a name of their own",
                              names_of(correlations)));
    }
  }
}

void refuse_shape(std::string_view name, const Axes& shape, std::string_view wanted) {
  throw Error(fmt::format("{}: the shape is {}, and must be {}", name, to_string(shape), wanted));
}

}  // namespace uvflow
