#include "pipeline/gridding_kernel.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <vector>

namespace uvflow {
namespace {

// The coefficients, of x⁰ first, of the polynomial that matches `function` on [low, high] at the
// Chebyshev nodes. It is within a small factor of the best of its degree.
template <int size, typename Function>
std::array<double, size> fit_polynomial(double low, double high, const Function& function) {
  std::array<double, size> nodes{};
  std::array<double, size> terms{};
  for (int i = 0; i < size; ++i) {
    nodes[i] = (low + high) / 2 + (high - low) / 2 * std::cos(pi * (i + 0.5) / size);
    terms[i] = function(nodes[i]);
  }
  // Newton's divided differences, and then his nested form multiplied out.
  for (int order = 1; order < size; ++order) {
    for (int i = size - 1; i >= order; --i) {
      terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
    }
  }
  for (int order = size - 2; order >= 0; --order) {
    for (int i = order; i < size - 1; ++i) terms[i] -= nodes[order] * terms[i + 1];
  }
  return terms;
}

// `weight` takes a tap and a phase.
template <int max_taps = max_support, typename Weight>
Taps<max_taps> fit_taps(int support, const Weight& weight) {
  Taps<max_taps> taps{support};
  for (int tap = 0; tap < support; ++tap) {
    const auto terms = fit_polynomial<TapPolynomials::size>(
        -1, 1, [&](double phase) { return weight(tap, phase); });
    for (int power = 0; power < TapPolynomials::size; ++power) {
      taps.coefficients[power][tap] = static_cast<float>(terms[power]);
    }
  }
  return taps;
}

// I₀(√squared), by its series.
double bessel_i0_of_root(double squared) {
  double sum = 1;
  double term = 1;
  for (int k = 1; std::abs(term) > 1e-12 * sum; ++k) sum += term *= squared / (4.0 * k * k);
  return sum;
}

}  // namespace

const GriddingKernel& GriddingKernel::get(int support, double oversampling) {
  constexpr int steps = (max_oversampling - min_oversampling) / oversampling_step + 1;
  struct Entry {
    std::once_flag made;
    std::optional<GriddingKernel> kernel;
  };
  static std::array<std::array<Entry, steps>, max_support + 1> table;
  const int step = std::min<int>((oversampling - min_oversampling) / oversampling_step, steps - 1);
  Entry& entry = table.at(support).at(step);
  std::call_once(entry.made, [&] {
    entry.kernel.emplace(support, min_oversampling + step * oversampling_step);
  });
  return *entry.kernel;
}

// The shape parameter is that of Beatty, Nishimura and Pauly (2005), which puts the edge of the
// taper's main lobe just short of the first alias of the image.
GriddingKernel::GriddingKernel(int support, double oversampling)
    : beta_(pi * std::sqrt(std::pow(support * (1 - 0.5 / oversampling), 2) - 0.8)),
      peak_(std::sinh(beta_) / beta_),
      taps_(fit_taps(support, [&](int tap, double phase) {
        const double from_centre = (2 * tap + 1 - support - phase) / support;
        return bessel_i0_of_root(beta_ * beta_ * (1 - from_centre * from_centre)) /
               (support * peak_);
      })) {
  constexpr int points = 16;
  for (int i = 0; i < points; ++i) {
    const Errors here = errors_at((i + 0.5) / points / (2 * oversampling));
    typical_.aliasing += here.aliasing * here.aliasing / points;
    typical_.rounding_gain += here.rounding_gain * here.rounding_gain / points;
  }
  typical_ = {std::sqrt(typical_.aliasing), std::sqrt(typical_.rounding_gain)};
  at_edge_ = errors_at(1 / (2 * oversampling));
}

GriddingKernel::Errors GriddingKernel::errors_at(double cycles_per_cell) const {
  constexpr int aliases = 8;
  double squares = 0;
  for (int k = 1; k <= aliases; ++k) {
    squares += std::pow(taper(k - cycles_per_cell), 2) + std::pow(taper(k + cycles_per_cell), 2);
  }
  return {std::sqrt(squares) / taper(cycles_per_cell), 1 / taper(cycles_per_cell)};
}

TaperCorrection GriddingKernel::correction(double oversampling) const {
  const auto terms = fit_polynomial<TaperCorrection::size>(
      0, 1, [&](double squared) { return 1 / taper(std::sqrt(squared) / (2 * oversampling)); });
  TaperCorrection correction;
  std::copy(terms.begin(), terms.end(), correction.of_square.coefficients);
  return correction;
}

// The window's Fourier transform, which is 1 at the centre of the image.
double GriddingKernel::taper(double cycles_per_cell) const {
  const double squared = beta_ * beta_ - std::pow(pi * taps_.support * cycles_per_cell, 2);
  const double root = std::max(std::sqrt(std::abs(squared)), 1e-9);
  return (squared > 0 ? std::sinh(root) : std::sin(root)) / root / peak_;
}

const WInterpolation& WInterpolation::get(int terms) {
  static const std::vector<WInterpolation> table = [] {
    std::vector<WInterpolation> all;
    for (int count = 1; count <= max_terms; ++count) all.emplace_back(count);
    return all;
  }();
  return table.at(terms - 1);
}

WInterpolation::WInterpolation(int terms) : taps_{terms} {
  const auto product_without = [&](int skipped, double x) {
    double product = 1;
    for (int i = 0; i < terms; ++i) product *= i == skipped ? 1 : x - node(i);
    return product;
  };
  taps_ = fit_taps(terms, [&](int tap, double x) {
    return product_without(tap, x) / product_without(tap, node(tap));
  });
  // Lagrange's remainder.
  constexpr int points = 64;
  for (int i = 0; i <= points; ++i) {
    error_factor_ = std::max(error_factor_, std::abs(product_without(-1, 1.0 * i / points)));
  }
  error_factor_ /= std::tgamma(terms + 1);
}

double WInterpolation::error(double phase_rad) const {
  return error_factor_ * std::pow(phase_rad, taps_.support);
}

// The outer nodes are Chebyshev's, and the rest are even, so that layers sum by Horner's rule.
double WInterpolation::node(int layer) const {
  const int terms = taps_.support;
  return terms == 1 ? 0 : std::cos(pi / (2 * terms)) * (2.0 * layer / (terms - 1) - 1);
}

const Resampler* Resampler::within(double error) {
  static const std::vector<Resampler> table = [] {
    constexpr int steps = 16;  // past which rounding is the larger error
    std::vector<Resampler> all;
    all.reserve(steps);
    for (int i = 0; i < steps; ++i) all.emplace_back(min_oversampling + i * oversampling_step);
    return all;
  }();
  const auto found =
      std::ranges::find_if(table, [&](const Resampler& one) { return one.error() <= error; });
  return found == table.end() ? nullptr : &*found;
}

// The window's main lobe just fills the gap between the finest fringe and its first alias.
Resampler::Resampler(double oversampling) : oversampling_(oversampling) {
  constexpr double half = resampling_taps / 2.0;
  const auto from_centre = [](int tap, double phase) { return tap + 0.5 - half - phase / 2; };
  const double beta_squared = std::pow(pi * half * (1 - 1 / oversampling), 2) - pi * pi / 2;
  const double peak = bessel_i0_of_root(beta_squared);
  taps_ = fit_taps<resampling_taps>(resampling_taps, [&](int tap, double phase) {
    const double x = from_centre(tap, phase);
    return std::sin(pi * x) / (pi * x) *
           bessel_i0_of_root(beta_squared * (1 - x * x / (half * half))) / peak;
  });
  // Between pixels the error is largest half way, and falls away as a sine.
  constexpr int fringes = 32;
  for (int i = 0; i <= fringes; ++i) {
    const double rad_per_pixel = pi * i / (fringes * oversampling);
    double response = 0;
    for (int tap = 0; tap < half; ++tap) {
      response += 2 * taps_.tap(tap, 0) * std::cos(rad_per_pixel * from_centre(tap, 0));
    }
    error_ = std::max(error_, std::abs(response - 1) / std::sqrt(2));
  }
}

}  // namespace uvflow
