#include "tests/support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace uvflow::test {

double direct_sum(std::span<const Term> terms, const Grid& grid, int x, int y) {
  const double l = -(x - std::floor(grid.width / 2.0)) * grid.pixel_x_rad;
  const double m = (y - std::floor(grid.height / 2.0)) * grid.pixel_y_rad;
  const double squared = l * l + m * m;
  if (grid.has_horizon && squared >= 1) return NAN;
  const double n_minus_1 = squared < 1 ? -squared / (1 + std::sqrt(1 - squared)) : 0;
  double sum = 0;
  for (const Term& term : terms) {
    const double phase = -2 * std::numbers::pi * (term.u * l + term.v * m + term.w * n_minus_1);
    sum +=
        term.weight * (term.value.real() * std::cos(phase) - term.value.imag() * std::sin(phase));
  }
  return sum;
}

double relative_error(std::span<const float> image, std::span<const Term> terms, const Grid& grid,
                      double total, int max_pixels) {
  const std::size_t width = grid.width;
  const std::size_t count = width * grid.height;
  if (image.size() != count) return INFINITY;
  std::vector<std::size_t> pixels;
  if (count <= static_cast<std::size_t>(max_pixels)) {
    for (std::size_t i = 0; i < count; ++i) pixels.push_back(i);
  } else {
    std::mt19937_64 random(count);
    pixels = {0, width - 1, count - width, count - 1};
    while (std::ssize(pixels) < max_pixels) pixels.push_back(random() % count);
  }
  double error = 0;
  double norm = 0;
  for (const std::size_t pixel : pixels) {
    const double exact = direct_sum(terms, grid, pixel % width, pixel / width) / total;
    if (std::isnan(exact) != std::isnan(image[pixel])) return INFINITY;
    if (std::isnan(exact)) continue;
    error += std::pow(image[pixel] - exact, 2);
    norm += exact * exact;
  }
  return std::sqrt(norm > 0 ? error / norm : error);
}

double total_weight(std::span<const Term> terms) {
  double total = 0;
  for (const Term& term : terms) total += term.weight;
  return total;
}

std::map<int, Value> mixture_of(int code, const std::vector<int>& correlations) {
  const auto has = [&](int wanted) {
    return std::find(correlations.begin(), correlations.end(), wanted) != correlations.end();
  };
  if (has(code)) return {{code, 1}};
  const Value i(0, 1);
  enum : int { rr = -1, ll = -2, rl = -3, lr = -4, xx = -5, yy = -6, xy = -7, yx = -8 };
  const std::map<int, Value> linear[] = {{{xx, 0.5}, {yy, 0.5}},
                                         {{xx, 0.5}, {yy, -0.5}},
                                         {{xy, 0.5}, {yx, 0.5}},
                                         {{xy, -0.5 * i}, {yx, 0.5 * i}}};
  const std::map<int, Value> circular[] = {{{rr, 0.5}, {ll, 0.5}},
                                           {{rl, 0.5}, {lr, 0.5}},
                                           {{rl, -0.5 * i}, {lr, 0.5 * i}},
                                           {{rr, 0.5}, {ll, -0.5}}};
  return has(xx) ? linear[code - 1] : circular[code - 1];
}

void weigh_by_density(std::vector<Term>& terms, const Grid& grid, const double* robustness) {
  const auto cell_of = [&](const Term& term) {
    const double sign = term.v < 0 ? -1 : 1;
    return std::pair(std::floor(sign * term.u * grid.width * grid.pixel_x_rad),
                     std::floor(sign * term.v * grid.height * grid.pixel_y_rad));
  };
  std::map<std::pair<double, double>, double> density;
  for (const Term& term : terms) density[cell_of(term)] += term.weight;
  double sum = 0;
  double squares = 0;
  for (const auto& [cell, value] : density) {
    sum += value;
    squares += value * value;
  }
  for (Term& term : terms) {
    const double own = density[cell_of(term)];
    term.weight /= robustness == nullptr
                       ? own
                       : 1 + own * std::pow(5 * std::pow(10, -*robustness), 2) * sum / squares;
  }
}

}  // namespace uvflow::test
