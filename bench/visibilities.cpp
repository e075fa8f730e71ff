#include "bench/direct_sums.hpp"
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

// The model is dense, so that nothing can be skipped.
Measurement run_prediction(const Options& options, const Samples& samples,
                           const VisibilityInput& input, const ImageSettings& settings,
                           Arrays& arrays) {
  const int size = settings.width;
  const std::size_t pixels = static_cast<std::size_t>(size) * size;
  const std::vector<float> fluxes = random_numbers(pixels * samples.pols, options.seed);
  const SkyModel model{
      size,          size, settings.pixel_rad,
      settings.pols, {},   arrays.place<float>(fluxes, samples.pols, MemorySpace::device)};
  const std::span predicted = arrays.allocate<float>(MemorySpace::device, samples.values.size());
  Measurement measurement = measure(options, {predicted.data(), MemorySpace::device}, 1,
                                    [&](Pipeline& imager, Destination to) {
                                      imager.predict(input, model, settings, std::move(to));
                                    });
  std::vector<float> values(predicted.size());
  arrays.copy<float>(predicted, values.data());
  const std::size_t channels = samples.model.band_hz.count;
  measurement.error = sampled_error(values.size() / samples.pols / 2, 16, [&](std::size_t i) {
    const auto [u, v, w] = samples.uvw_m[i / channels];
    const double rad_per_m = 2 * pi * samples.model.band_hz.at(i % channels) / light_speed_m_s;
    double sum = 0;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const auto [l, m, n_minus_1] = samples.direction(pixel, settings.corrects_w);
      sum += fluxes[pixel] * std::cos(rad_per_m * (u * l + v * m + w * n_minus_1));
    }
    return Comparison{values[2 * samples.pols * i], sum};
  });
  return measurement;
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
  if (options.predicts) return run_prediction(options, samples, input, settings, arrays);
  std::vector<float> image(static_cast<std::size_t>(size) * size);
  const std::span pixels = arrays.allocate<float>(MemorySpace::device, image.size() * samples.pols);
  Measurement measurement = measure(
      options, {pixels.data(), MemorySpace::device}, 1,
      [&](Pipeline& imager, Destination to) { imager.submit(input, settings, std::move(to)); });
  arrays.copy<float>(pixels.first(image.size()), image.data());
  measurement.error = sampled_error(image.size(), 64, [&](std::size_t pixel) {
    return Comparison{image[pixel], samples.direct_sum(pixel, wide)};
  });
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
