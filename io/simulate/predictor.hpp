// The visibilities of a sky: V = Σ flux × shape(u, v) × exp(+2πi (u l + v m + w (n - 1))).
#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

#include "io/simulate/array.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow::simulate {

enum class Basis : std::uint8_t { stokes, linear, circular };

// The first 1, 2 or 4 of I Q U V, XX YY XY YX or RR LL RL LR. Any other count throws Error.
std::vector<Pol> correlations_of(Basis basis, int count);

// One value for each correlation; the rest are zero.
using Visibility = std::array<std::complex<double>, 4>;

class Predictor {
 public:
  // Throws Error for a source past the horizon.
  Predictor(const Sky& sky, std::span<const Pol> correlations);

  // Fills `line` with the visibilities at start + k × step, in wavelengths. A baseline's channels
  // lie on such a line, as do a row's cells, and along it each phasor turns by a constant factor.
  void predict(const Uvw& start, const Uvw& step, std::span<Visibility> line) const;

 private:
  struct Component {
    double l, m, n_minus_1;
    Visibility brightness;
    bool is_point;
    // The shape is exp(-(uu u² + uv u v + vv v²)).
    double uu, uv, vv;
  };

  static Component component_of(const Source& source, std::span<const Pol> correlations);

  std::vector<Component> components_;
};

}  // namespace uvflow::simulate
