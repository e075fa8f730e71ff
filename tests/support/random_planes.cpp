#include "tests/support/random_planes.hpp"

#include <algorithm>
#include <random>

namespace uvflow::test {

RandomPlanes& RandomPlanes::fill(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  const std::size_t components = has_weights ? 3 : 2;
  numbers.assign(correlations.size(),
                 std::vector<float>(frame_count * u.size * v.size * components));
  for (std::vector<float>& planes : numbers) {
    for (std::size_t i = 0; i < planes.size(); ++i) {
      planes[i] = uniform(random) + (i % components == 2 ? 1.5F : 0);
    }
  }
  return *this;
}

PlaneInput RandomPlanes::input() const {
  PlaneInput input{.u = u, .v = v, .frame_count = frame_count, .real = {0, 0}, .imaginary = {0, 4}};
  if (has_weights) input.weight = Field{0, 8};
  for (std::size_t i = 0; i < correlations.size(); ++i) {
    const auto bytes = std::as_bytes(std::span(numbers[i]));
    input.correlations.push_back(
        {static_cast<Pol>(correlations[i]),
         {records_of({bytes.begin(), bytes.end()}, bytes.size() / frame_count)}});
  }
  return input;
}

Grid RandomPlanes::grid() const {
  return {u.size, v.size, 1 / (u.size * std::abs(u.step)), 1 / (v.size * std::abs(v.step))};
}

std::vector<Term> RandomPlanes::terms(std::size_t frame, Pol pol, Product product) const {
  const std::size_t components = has_weights ? 3 : 2;
  std::vector<Term> all;
  for (const auto& [code, factor] : mixture_of(static_cast<int>(pol), correlations)) {
    const auto index =
        std::find(correlations.begin(), correlations.end(), code) - correlations.begin();
    const float* cell = &numbers[index][frame * u.size * v.size * components];
    const std::size_t first = all.size();
    double total = 0;
    for (int i = 0; i < u.size * v.size; ++i, cell += components) {
      if (!std::all_of(cell, cell + components, [](float x) { return std::isfinite(x); })) continue;
      const Value value =
          product == Product::psf ? std::abs(factor) * cell[2] : factor * Value(cell[0], cell[1]);
      const int row = i / u.size;
      all.push_back({(i % u.size - u.origin) * u.step, (row - v.origin) * v.step, 0, value});
      total += has_weights ? cell[2] : 0;
    }
    for (std::size_t i = first; has_weights && i < all.size(); ++i) all[i].weight = 1 / total;
  }
  return all;
}

double RandomPlanes::worst_error(const Images& images, int max_pixels) const {
  const CubeShape& shape = images.result.shape;
  if (!images.finished || shape.frame_count != frame_count) return INFINITY;
  double worst = 0;
  for (const Product product : shape.products) {
    for (std::size_t plane = 0; plane < frame_count * shape.pols.size(); ++plane) {
      const std::size_t frame = plane / shape.pols.size();
      const std::size_t pol = plane % shape.pols.size();
      worst = std::max(
          worst, relative_error(images.plane(frame, pol, product),
                                terms(frame, shape.pols[pol], product), grid(), 1, max_pixels));
    }
  }
  return worst;
}

}  // namespace uvflow::test
