// From the caller's arrays to the pipeline's inputs. Each throws Error for a wrong shape or type.
#pragma once

#include "api/array.hpp"
#include "pipeline/plane_input.hpp"
#include "pipeline/sky_model.hpp"
#include "pipeline/visibility_input.hpp"
#include "uvflow/prediction.hpp"

namespace uvflow {

PlaneInput input_of(const Planes& planes, Locator& locator);
VisibilityInput input_of(const Visibilities& visibilities, Locator& locator);
VisibilityInput input_of(const Sampling& sampling, Locator& locator);
SkyModel input_of(const ModelImage& model, Locator& locator);

std::vector<Pol> named_or_stokes_i(const std::vector<Pol>& pols);

// Checks that several kinds of array share.
void check_names(std::span<const Pol> pols, std::string_view name);
void check_frequencies(std::span<const double> frequencies_hz, std::string_view name);
// Axes of one element may be added or left out.
void check_shape(const View& view, std::string_view name, const Axes& shape);
void check_packed(const Array& array, Element element);
void check_samples(const View& values, const View& weights, std::span<const Pol> correlations);
[[noreturn]] void refuse_shape(std::string_view name, const Axes& shape, std::string_view wanted);

}  // namespace uvflow
