#include "io/simulate/predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "kernels/error.hpp"

namespace uvflow::simulate {
namespace {

std::complex<double> brightness_of(const StokesFlux& flux, Pol pol) {
  switch (pol) {
    case Pol::Q: return flux.q_jy;
    case Pol::U: return flux.u_jy;
    case Pol::V: return flux.v_jy;
    case Pol::XX: return flux.i_jy + flux.q_jy;
    case Pol::YY: return flux.i_jy - flux.q_jy;
    case Pol::XY: return {flux.u_jy, flux.v_jy};
    case Pol::YX: return {flux.u_jy, -flux.v_jy};
    case Pol::RR: return flux.i_jy + flux.v_jy;
    case Pol::LL: return flux.i_jy - flux.v_jy;
    case Pol::RL: return {flux.q_jy, flux.u_jy};
    case Pol::LR: return {flux.q_jy, -flux.u_jy};
    default: return flux.i_jy;
  }
}

// The standard product tests each result for NaN, which keeps loops from being vectorised.
std::complex<double> times(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

std::vector<Pol> correlations_of(Basis basis, int count) {
  if (count != 1 && count != 2 && count != 4) {
    throw Error(fmt::format("the number of correlations must be 1, 2 or 4, not {}", count));
  }
  std::vector<Pol> all{Pol::I, Pol::Q, Pol::U, Pol::V};
  if (basis == Basis::linear) all = {Pol::XX, Pol::YY, Pol::XY, Pol::YX};
  if (basis == Basis::circular) all = {Pol::RR, Pol::LL, Pol::RL, Pol::LR};
  all.resize(count);
  return all;
}

Predictor::Predictor(const Sky& sky, std::span<const Pol> correlations) {
  for (const Source& source : sky) components_.push_back(component_of(source, correlations));
}

Predictor::Component Predictor::component_of(const Source& source,
                                             std::span<const Pol> correlations) {
  const double radius_squared = source.l * source.l + source.m * source.m;
  if (!(radius_squared < 1)) {
    throw Error(
        fmt::format("the source at l = {}, m = {} is past the horizon", source.l, source.m));
  }
  constexpr double exponent_per_width_squared = pi * pi / (4 * std::numbers::ln2);
  const double major = exponent_per_width_squared * source.major_rad * source.major_rad;
  const double minor = exponent_per_width_squared * source.minor_rad * source.minor_rad;
  const double east = std::sin(source.angle_rad);
  const double north = std::cos(source.angle_rad);
  Component component{.l = source.l,
                      .m = source.m,
                      .n_minus_1 = -radius_squared / (1 + std::sqrt(1 - radius_squared)),
                      .is_point = major == 0 && minor == 0,
                      .uu = major * east * east + minor * north * north,
                      .uv = 2 * (major - minor) * east * north,
                      .vv = major * north * north + minor * east * east};
  for (std::size_t index = 0; index < correlations.size(); ++index) {
    component.brightness.at(index) = brightness_of(source.flux, correlations[index]);
  }
  return component;
}

void Predictor::predict(const Uvw& start, const Uvw& step, std::span<Visibility> line) const {
  constexpr double resolved_out = 50;  // an exponent past which a source adds nothing
  std::fill(line.begin(), line.end(), Visibility{});
  for (const Component& source : components_) {
    const auto phasor_at = [&](const Uvw& at) {
      return std::polar(1.0,
                        2 * pi * (at.u * source.l + at.v * source.m + at.w * source.n_minus_1));
    };
    const std::complex<double> turn = phasor_at(step);
    std::complex<double> phasor = phasor_at(start);
    for (std::size_t k = 0; k < line.size(); ++k, phasor = times(phasor, turn)) {
      std::complex<double> response = phasor;
      if (!source.is_point) {
        const double u = start.u + static_cast<double>(k) * step.u;
        const double v = start.v + static_cast<double>(k) * step.v;
        const double exponent = source.uu * u * u + source.uv * u * v + source.vv * v * v;
        if (exponent > resolved_out) continue;
        response *= std::exp(-exponent);
      }
      for (std::size_t c = 0; c < source.brightness.size(); ++c) {
        line[k][c] += times(source.brightness[c], response);
      }
    }
  }
}

}  // namespace uvflow::simulate
