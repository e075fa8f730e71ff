// A stand-in for a correlator writes each integration straight into the imager's pinned memory, and
// a consumer searches the images for a source that moves east.

#include <algorithm>
#include <cstdio>
#include <numbers>
#include <random>
#include <uvflow/uvflow.hpp>

namespace {

constexpr int baselines = 500, side = 128, integrations = 20;
constexpr double pixel_rad = 1e-3, wavelength_m = 2;

void correlate(std::span<double> uvw_m, std::span<std::complex<float>> values, int integration) {
  std::mt19937 random(integration);
  std::uniform_real_distribution metres(-400.0, 400.0);
  const double l = integration * pixel_rad;
  for (int row = 0; row < baselines; ++row) {
    const double u = uvw_m[3 * row] = metres(random);
    uvw_m[3 * row + 1] = metres(random);
    const double w = uvw_m[3 * row + 2] = metres(random) / 10;
    const double turns = (u * l + w * (std::sqrt(1 - l * l) - 1)) / wavelength_m;
    values[row] = std::polar(1.0, 2 * std::numbers::pi * turns);
  }
}

// East is to the left.
bool has_source(std::span<const float> image, std::uint64_t integration) {
  const std::size_t peak = std::max_element(image.begin(), image.end()) - image.begin();
  return peak == side / 2 * side + side / 2 - integration;
}

}  // namespace

int main() {
  int found = 0;

  uvflow::Imager imager;
  const uvflow::Visibilities model{.uvw_m = uvflow::View::of<double>({baselines, 3}),
                                   .values = uvflow::View::of<std::complex<float>>({baselines, 1}),
                                   .frequencies_hz = {299792458 / wavelength_m}};
  const uvflow::ImageSettings settings{
      .width = side, .height = side, .pixel_rad = pixel_rad, .max_w_wavelengths = 20};

  uvflow::Feed feed = imager.open_feed(model, settings, [&](const uvflow::FeedOutput& output) {
    if (!output.result.error.empty()) throw uvflow::Error(output.result.error);
    found += has_source(output.dirty.as<float>(), output.index);
  });
  for (int integration = 0; integration < integrations; ++integration) {
    const uvflow::Slot slot = feed.acquire();  // waits if the consumer has fallen behind
    correlate(slot.uvw_m.as<double>(), slot.values.as<std::complex<float>>(), integration);
    feed.commit();
  }
  feed.flush();

  std::printf("Found the source in %d of %d images on %s. Slowest: %s\n", found, integrations,
              imager.device_name().c_str(), imager.timings().bottleneck.c_str());
  return found == integrations ? 0 : 1;
}
