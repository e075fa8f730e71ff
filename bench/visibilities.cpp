#include <complex>

#include "bench/harness.hpp"
#include "io/fits/output_file.hpp"
#include "io/simulate/array.hpp"

namespace uvflow::bench {
namespace {

simulate::ArrayModel model_of(const Options& options, const std::string& workload) {
  simulate::ArrayModel model = simulate::named_array(workload);
  model.seed = options.seed;
  if (options.size > 0) model.field.width = model.field.height = options.size;
  return model;
}

struct Samples {
  simulate::ArrayModel model;
  std::vector<simulate::Uvw> uvw_m;
  std::size_t pols;
  std::vector<float> values, weights;  // [row][channel][polarisation]

  // Of the first polarisation. Channels are evenly spaced, so one phasor steps through them.
  [[nodiscard]] double direct_sum(int x, int y, bool wide) const {
    const double pixel_rad = model.field.pixel_rad;
    const int centre = model.field.width / 2;
    const double l = (centre - x) * pixel_rad;
    const double m = (y - centre) * pixel_rad;
    const double n_minus_1 = wide ? std::sqrt(1 - l * l - m * m) - 1 : 0;
    double sum = 0;
    double total = 0;
    std::size_t i = 0;
    for (const auto& [u, v, w] : uvw_m) {
      const double rad_per_hz = -2 * pi * (u * l + v * m + w * n_minus_1) / light_speed_m_s;
      const double longest = std::max(std::abs(u), std::abs(v)) / light_speed_m_s;
      const std::complex<double> step = std::polar(1.0, rad_per_hz * model.band_hz.step());
      std::complex<double> turn = std::polar(1.0, rad_per_hz * model.band_hz.first);
      for (int channel = 0; channel < model.band_hz.count; ++channel, i += pols, turn *= step) {
        if (2 * pixel_rad * longest * model.band_hz.at(channel) >= 1) continue;
        sum += weights[i] * (values[2 * i] * turn.real() - values[2 * i + 1] * turn.imag());
        total += weights[i];
      }
    }
    return sum / total;
  }
};

VisibilityInput input_of(const Samples& samples, Arrays& arrays) {
  const std::size_t rows = samples.uvw_m.size();
  VisibilityInput input{
      .row_count = rows,
      .parts = {arrays.place<simulate::Uvw>(samples.uvw_m, rows, MemorySpace::device),
                arrays.place<float>(samples.values, rows, MemorySpace::device),
                arrays.place<float>(samples.weights, rows, MemorySpace::device)},
      .setups = {{}},
      .fields = {{}}};
  const Encoding metres{.type = NumberType::float64, .scale = 1 / light_speed_m_s};
  input.layout = {.u_s = {1, {{0, 0, metres}}},
                  .v_s = {1, {{0, 8, metres}}},
                  .w_s = {1, {{0, 16, metres}}},
                  .values = {{1}, 8, 8 * samples.pols},
                  .has_weights = true,
                  .weights = {{2}, 4, 4 * samples.pols},
                  .channels_per_band = samples.model.band_hz.count};
  for (std::size_t pol = 1; pol <= samples.pols; ++pol)
    input.correlations.push_back(static_cast<Pol>(pol));
  for (const double hz : frequencies_hz(samples.model)) input.setups[0].channels.push_back({hz});
  return input;
}

}  // namespace

Measurement run_visibilities(const Options& options, const std::string& workload, bool wide) {
  Samples samples{model_of(options, workload)};
  samples.uvw_m = baselines_m(samples.model);
  samples.pols = std::max(options.polarisations, 1);
  const std::size_t count = samples.uvw_m.size() * samples.model.band_hz.count * samples.pols;
  samples.values = random_numbers(2 * count, options.seed);
  samples.weights = random_numbers(count, options.seed + 1);
  for (float& weight : samples.weights) weight += 1.5F;

  Arrays arrays(options);
  const VisibilityInput input = input_of(samples, arrays);
  const int size = samples.model.field.width;
  const ImageSettings settings{.pols = input.correlations,
                               .width = size,
                               .height = size,
                               .pixel_rad = samples.model.field.pixel_rad,
                               .epsilon = wide ? 1e-4 : 1e-5,
                               .corrects_w = wide};
  std::vector<float> image(static_cast<std::size_t>(size) * size);
  const std::span pixels = arrays.allocate<float>(MemorySpace::device, image.size() * samples.pols);
  Measurement measurement = measure(
      options, {pixels.data(), MemorySpace::device}, 1,
      [&](Imager& imager, Destination to) { imager.submit(input, settings, std::move(to)); });
  arrays.copy<float>(pixels.first(image.size()), image.data());
  measurement.error =
      sampled_error(image, size, [&](int x, int y) { return samples.direct_sum(x, y, wide); });
  return measurement;
}

void export_geometry(const Options& options, const std::string& workload, const std::string& path) {
  const simulate::ArrayModel model = model_of(options, workload);
  const std::vector<simulate::Uvw> uvw_m = baselines_m(model);
  std::vector<double> numbers{static_cast<double>(uvw_m.size()), 1.0 * model.band_hz.count,
                              1.0 * model.field.width, model.field.pixel_rad};
  for (const auto& [u, v, w] : uvw_m) numbers.insert(numbers.end(), {u, v, w});
  for (const double hz : frequencies_hz(model)) numbers.push_back(hz);
  OutputFile file(path, Existing::overwrite);
  file.write(0, std::as_bytes(std::span(numbers)));
  file.publish();
}

}  // namespace uvflow::bench
