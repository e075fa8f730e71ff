// From the caller's arrays to the pipeline's inputs. Each throws Error for a wrong shape or type.
#pragma once

#include "api/array.hpp"
#include "pipeline/plane_input.hpp"
#include "pipeline/visibility_input.hpp"
#include "uvflow/arrays.hpp"

namespace uvflow {

PlaneInput input_of(const Planes& planes, Locator& locator);
VisibilityInput input_of(const Visibilities& visibilities, Locator& locator);

std::vector<Pol> correlations_of(const Visibilities& visibilities);

// What planes and visibilities have in common.
void check_samples(const View& values, const View& weights, std::span<const Pol> correlations);
[[noreturn]] void refuse_shape(std::string_view name, const Axes& shape, std::string_view wanted);

}  // namespace uvflow
