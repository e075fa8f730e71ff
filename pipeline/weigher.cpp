#include "pipeline/weigher.hpp"

namespace uvflow {

Weigher::Weigher(const ImageSettings& settings, const ImageGeometry& image, std::vector<Pol> pols,
                 Device& device, WeightBuffers& buffers)
    : settings_(settings),
      pols_(std::move(pols)),
      device_(device),
      buffers_(buffers),
      lane_(device.compute(0)),
      limits_{static_cast<float>(std::pow(settings.uv_wavelengths.min, 2)),
              static_cast<float>(std::pow(settings.uv_wavelengths.max, 2)),
              split(2 * image.pixel_rad)} {
  if (settings.weighting.scheme == Weighting::Scheme::natural) return;
  density_ = {.columns = image.width + 3,
              .rows = image.height / 2 + 1,
              .columns_per_wavelength = split(image.width * image.pixel_rad),
              .rows_per_wavelength = split(image.height * image.pixel_rad)};
}

std::size_t Weigher::bytes_per_frame() const {
  return pols_.size() * density_.cell_count() * sizeof(double);
}

void Weigher::start(Range frames, SampleStore& store) {
  frame_count_ = frames.size();
  const std::size_t planes = pols_.size() * frame_count_;
  totals_ = buffers_.totals.reserve(planes).data();
  forget_totals();
  if (settings_.weighting.scheme == Weighting::Scheme::natural) return;

  const std::span cells = buffers_.density.reserve(planes * density_.cell_count());
  density_.cells = cells.data();
  lane_.run({Stage::weight, Pol::none, cells.size_bytes()}, {clearing(cells)});
  store.for_each_block(frames, [&](const SampleView& samples, double /*fraction*/) {
    for (int pol = 0; pol < samples.pol_count; ++pol) {
      lane_.run({Stage::weight, pols_[pol], samples.size() * sizeof(float)},
                {AddDensity{samples, pol, limits_, density_of(pol)}});
    }
  });
  if (settings_.weighting.scheme != Weighting::Scheme::briggs) return;

  const std::span moments = buffers_.moments.reserve(planes);
  moments_ = moments.data();
  lane_.run({Stage::weight, Pol::none, cells.size_bytes()},
            {clearing(moments), SumDensity{density_, static_cast<int>(planes), moments_}});
}

DensityGrid Weigher::density_of(std::size_t pol) const {
  DensityGrid grid = density_;
  if (grid.cells != nullptr) grid.cells += pol * frame_count_ * grid.cell_count();
  return grid;
}

const Readback* Weigher::enqueue(const SampleView& samples, bool changes_weights) {
  const std::span readback = buffers_.readback.reserve(1);
  const std::span host = buffers_.host_readback.reserve(1);
  Census* censuses = readback.data()->censuses;
  WPlane* plane = &readback.data()->plane;
  lane_.enqueue(clearing(std::span(censuses, max_polarisations)));
  for (int pol = 0; pol < samples.pol_count; ++pol) {
    Weigh weigh{.samples = samples,
                .pol = pol,
                .limits = limits_,
                .plane = plane,
                .census = censuses + pol};
    if (changes_weights) {
      weigh.density = density_of(pol);
      weigh.moments = moments_ != nullptr ? moments_ + pol * frame_count_ : nullptr;
      weigh.briggs_factor = std::pow(5 * std::pow(10, -settings_.weighting.robustness), 2);
      weigh.taper_per_squared = std::pow(pi * settings_.taper_rad, 2) / (4 * std::log(2));
      // Past this the taper's factor would soon underflow, and leave a blank image unexplained.
      constexpr float deepest_taper = 40;
      if (weigh.taper_per_squared > 0)
        weigh.limits.max_squared =
            std::min(limits_.max_squared, deepest_taper / weigh.taper_per_squared);
      weigh.totals = totals(pol);
    }
    const Work work{Stage::weight, pols_[pol], samples.size() * sizeof(float)};
    pol == 0 && settings_.corrects_w ? lane_.run(work, {FitPlane{samples, plane}, weigh})
                                     : lane_.run(work, {weigh});
  }
  lane_.enqueue(copy_of<Readback>(readback, host.data()));
  return host.data();
}

Readback Weigher::run(const SampleView& samples, bool changes_weights) {
  const Readback* readback = enqueue(samples, changes_weights);
  lane_.record(*buffers_.read_back);
  device_.wait_for(*buffers_.read_back, Stage::wait_device);
  return *readback;
}

void Weigher::weigh_then(const SampleView& samples, std::function<void(const Readback&)> use) {
  const Readback* readback = enqueue(samples, true);
  lane_.enqueue(HostCall{[readback, use = std::move(use)] { use(*readback); }});
}

}  // namespace uvflow
