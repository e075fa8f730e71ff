#include "bench/direct_sums.hpp"
#include "bench/harness.hpp"
#include "pipeline/profiler.hpp"

namespace uvflow::bench {
namespace {

// It overwrites the pixels.
std::vector<double> time_link(const Options& options, Arrays& arrays,
                              std::span<const std::byte> cells, std::span<float> pixels,
                              std::size_t frames) {
  std::byte* device_cells = arrays.allocate<std::byte>(MemorySpace::device, cells.size()).data();
  const std::span device_pixels = arrays.allocate<float>(MemorySpace::device, pixels.size());
  const std::unique_ptr<Queue> download = arrays.backend().make_queue();
  std::vector<double> times_ms;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    const Clock::time_point start = Clock::now();
    download->enqueue(copy_of<float>(device_pixels, pixels.data()));
    arrays.copy(cells, device_cells);
    download->drain();
    times_ms.push_back(to_ms(Clock::now() - start) / frames);
  }
  return times_ms;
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
  if (space == MemorySpace::pinned) {
    measurement.link_ms =
        time_link(options, arrays, {all.memory, frames * all.record_bytes}, pixels, frames);
  }
  return measurement;
}

}  // namespace uvflow::bench
