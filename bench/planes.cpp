#include <complex>

#include "bench/harness.hpp"

namespace uvflow::bench {
namespace {

using Value = std::complex<double>;

// The sum is separable, so each row of cells needs one phasor and each column another.
double direct_sum(const float* cells, int size, int x, int y) {
  const int centre = size / 2;
  const auto phasor_of = [&](int cell, int from_centre) {
    return std::polar(1.0, 2 * pi * (cell - centre) * from_centre / size);
  };
  std::vector<Value> columns(size);
  for (int u = 0; u < size; ++u) columns[u] = phasor_of(u, x - centre);
  Value sum;
  for (int v = 0; v < size; ++v) {
    Value row;
    for (int u = 0; u < size; ++u, cells += 2) row += columns[u] * Value(cells[0], cells[1]);
    sum += row * phasor_of(v, centre - y);
  }
  return sum.real();
}

}  // namespace

Measurement run_planes(const Options& options, int size, std::size_t frames, MemorySpace space) {
  constexpr std::size_t pols = 4;
  const std::size_t cells = static_cast<std::size_t>(size) * size;
  const std::size_t frame_floats = 2 * pols * cells;
  const std::vector<float> numbers = random_numbers(frames * frame_floats, options.seed);
  Arrays arrays(options);
  const Records all = arrays.place<float>(numbers, frames, space);
  const std::span pixels = arrays.allocate<float>(space, frames * pols * cells);

  const UvAxis axis{size, size / 2, 100};
  PlaneInput input{
      .u = axis, .v = axis, .frame_count = frames, .real = {0, 0}, .imaginary = {0, 4}};
  for (int i = 0; i < static_cast<int>(pols); ++i) {
    Records planes = all;
    planes.record_bytes /= pols;
    planes.memory += i * planes.record_bytes;
    input.correlations.push_back(
        {static_cast<Pol>(options.correlations ? -5 - i : 1 + i), {planes}});
  }
  Measurement measurement =
      measure(options, {pixels.data(), space}, static_cast<double>(frames),
              [&](Imager& imager, Destination to) { imager.submit(input, {}, std::move(to)); });

  std::vector<float> image(cells);
  arrays.copy<float>(pixels.subspan((frames - 1) * pols * cells, cells), image.data());
  const float* last_frame = &numbers[(frames - 1) * frame_floats];
  measurement.error = sampled_error(image, size, [&](int x, int y) {
    const double first = direct_sum(last_frame, size, x, y);
    return options.correlations ? (first + direct_sum(last_frame + 2 * cells, size, x, y)) / 2
                                : first;
  });
  return measurement;
}

}  // namespace uvflow::bench
