// From a model image to visibilities. The model is real, so the conjugate of a visibility is the
// transpose of imaging applied to it, with the same transforms, screens and kernels.
#pragma once

#include "kernels/decode.hpp"
#include "kernels/stack.hpp"

namespace uvflow {

// Fills the grid of `twin` from the model.
struct UnstackLayers {
  StackLayers twin;
  const float* models = nullptr;  // [frame][height][width]
  ShiftAxis x, y;                 // for their corrections

  [[nodiscard]] UVFLOW_INLINE float corrected(std::size_t frame, int column, int row) const {
    const float flux = models[(frame * y.size + row) * x.size + column];
    const bool is_sky =
        !is_past_horizon(x.from_centre(column) * x.pixel_rad, y.from_centre(row) * y.pixel_rad);
    return is_sky ? flux * x.correction_at(column) * y.correction_at(row) : 0;
  }
};

// Adds `sign` times what the grid of `twin` predicts to each sorted sample.
struct Gather {
  Spread twin;
  Complex* values = nullptr;
  float sign = 1;

  // `turn` is value_on_grid of 1, and `sum` the grid's cells weighted by the sample's taps.
  UVFLOW_INLINE void add(std::uint32_t element, Complex turn, bool mirrored, Complex sum) const {
    const Complex value = turn * sum * sign;
    values[element] = values[element] + (mirrored ? value : conj(value));
  }
};

// Forms correlations from predicted polarisations, as [row][channel][correlation].
struct MixCorrelations {
  SampleView samples;
  int correlation_count = 0;
  Mixture mixtures[max_polarisations];  // whose terms index the polarisations
  Complex* correlations = nullptr;

  UVFLOW_INLINE void apply(std::uint32_t number) const {
    const std::uint32_t element = samples.at(number).element;
    for (int i = 0; i < correlation_count; ++i) {
      Complex sum{0, 0};
      for (int term = 0; term < mixtures[i].term_count; ++term) {
        sum = sum +
              mixtures[i].factors[term] * samples.values[mixtures[i].correlations[term]][element];
      }
      correlations[static_cast<std::size_t>(number) * correlation_count + i] = sum;
    }
  }
};

}  // namespace uvflow
