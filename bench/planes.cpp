#include "bench/direct_sums.hpp"
#include "bench/harness.hpp"

namespace uvflow::bench {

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
              [&](Pipeline& imager, Destination to) { imager.submit(input, {}, std::move(to)); });

  std::vector<float> image(cells);
  arrays.copy<float>(pixels.subspan((frames - 1) * pols * cells, cells), image.data());
  const float* last_frame = &numbers[(frames - 1) * frame_floats];
  measurement.error = sampled_error(cells, 64, [&](std::size_t pixel) {
    const auto sum_of = [&](int plane) {
      return plane_sum(last_frame + 2 * cells * plane, size, pixel);
    };
    return Comparison{image[pixel], options.correlations ? (sum_of(0) + sum_of(1)) / 2 : sum_of(0)};
  });
  return measurement;
}

}  // namespace uvflow::bench
