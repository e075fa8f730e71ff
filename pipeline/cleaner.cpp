#include "pipeline/cleaner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/error.hpp"
#include "pipeline/beam_fit.hpp"
#include "pipeline/gridder.hpp"

namespace uvflow {
namespace {

// Another major cycle is not worth its time for a peak that is this close to its goal. The noise
// falls a little with every cycle, so a goal that is set by it gets more room.
constexpr double threshold_slack = 1.01;
constexpr double noise_slack = 1.05;

constexpr int max_cycles_without_progress = 4;

// A cycle that raises the peak this much went deeper than its PSF is true, being cut off at the
// image's edge and the same in every direction. It is undone, and cycles go half as deep.
constexpr double divergent_growth = 1.25;
constexpr int max_retreats = 5;

constexpr int max_fitted_side = 1024;

}  // namespace

struct Cleaner::Progress {
  CleanPlane plane;
  bool is_done = false;
  double first_peak = 0;
  double least_peak = INFINITY;
  CleanOutcome before_cycle;
  bool may_retreat = false;  // whether the last turn added components
  int retreats = 0;
  int cycles_without_progress = 0;
};

std::vector<Product> products_of(const ImageSettings& settings) {
  std::vector<Product> products{Product::dirty};
  if (settings.psf) products.push_back(Product::psf);
  if (settings.clean)
    products.insert(products.end(), {Product::restored, Product::model, Product::residual});
  return products;
}

Cleaner::Cleaner(const CleanSettings& settings, const CubeShape& shape, bool image_repeats,
                 double accuracy, Device& device, CleanBuffers& buffers)
    : settings_(settings),
      shape_(shape),
      image_repeats_(image_repeats),
      accuracy_(accuracy),
      device_(device),
      buffers_(buffers),
      lane_(device.compute(0)),
      minor_(settings, shape, image_repeats, device, buffers.minor) {
  if (settings.beam && shape.pixel_x_rad == 0)
    throw Error("a beam cannot be drawn on pixels that have no scale");
  const CleanMask* mask = settings.mask.get();
  if (mask == nullptr) return;
  if (mask->width != shape.width || mask->height != shape.height) {
    throw Error(fmt::format("the mask is {} x {} pixels, and the image {} x {}", mask->width,
                            mask->height, shape.width, shape.height));
  }
  if ((mask->pol_count != 1 && mask->pol_count != shape.pols.size()) || mask->frame_count == 0 ||
      shape.frame_count % mask->frame_count != 0 ||
      mask->allowed.size() != mask->pol_count * mask->frame_count * shape.pixel_count()) {
    throw Error("the mask needs one plane, or one for each of the image's");
  }
}

std::size_t Cleaner::memory_bytes(std::size_t frame_count) const {
  return image_count * shape_.pols.size() * frame_count * shape_.pixel_count() * sizeof(float) +
         minor_.memory_bytes() + (settings_.mask ? settings_.mask->allowed.size() : 0);
}

void Cleaner::start(std::size_t first_frame, std::size_t frame_count) {
  first_frame_ = first_frame;
  frame_count_ = frame_count;
  const std::size_t each = shape_.pols.size() * frame_count * shape_.pixel_count();
  const std::span all = buffers_.images.reserve(image_count * each);
  images_ = all.data();
  lane_.enqueue(clearing(all.subspan(model * each)));
  if (settings_.mask && mask_ == nullptr)
    mask_ = buffers_.mask.upload(settings_.mask->allowed, lane_);
}

float* Cleaner::images(Image kind, std::size_t pol) const {
  return images_ + (kind * shape_.pols.size() + pol) * frame_count_ * shape_.pixel_count();
}

void Cleaner::take(Shift shift, Product product, std::size_t pol, Lane& lane) const {
  shift.images = images(product == Product::psf ? psf : residual, pol);
  shift.image_stride = shape_.pixel_count();
  lane.run({Stage::shift, shape_.pols[pol], shift.bytes_moved()}, {shift});
}

void Cleaner::finish(const std::function<void()>& major_cycle, Delivery& delivery,
                     std::size_t depth, JobResult& result) {
  std::vector<Progress> all = planes();
  while (true) {
    bool found_more = false;
    for (Progress& progress : all) found_more |= take_turn(progress);
    if (!found_more) break;
    major_cycle();
  }
  for (std::size_t pol = 0; pol < shape_.pols.size(); ++pol) {
    send(pol, std::span(all).subspan(pol * frame_count_, frame_count_), delivery, depth);
  }
  for (const Progress& progress : all) result.cleaning.push_back(progress.plane.outcome);
}

std::vector<Cleaner::Progress> Cleaner::planes() const {
  std::vector<Progress> all;
  for (std::size_t pol = 0; pol < shape_.pols.size(); ++pol) {
    for (std::size_t i = 0; i < frame_count_; ++i) {
      const auto own = [&](Image kind) { return images(kind, pol) + i * shape_.pixel_count(); };
      CleanPlane plane{own(residual), own(psf), own(model), own(update)};
      plane.outcome = {shape_.pols[pol], first_frame_ + i};
      if (const CleanMask* mask = settings_.mask.get()) {
        const std::size_t index =
            plane.outcome.frame % mask->frame_count * mask->pol_count + pol % mask->pol_count;
        plane.mask = mask_ + index * shape_.pixel_count();
      }
      all.push_back({plane});
    }
  }
  return all;
}

// One plane's minor cycle. Returns whether it changed the model.
bool Cleaner::take_turn(Progress& progress) {
  if (progress.is_done) return false;
  CleanPlane& plane = progress.plane;
  CleanOutcome& outcome = plane.outcome;
  minor_.measure(plane);
  if (outcome.major_cycles == 0) {
    progress.is_done = !std::isfinite(outcome.peak);
    if (progress.is_done) return false;
    progress.first_peak = outcome.peak;
  }
  if (std::exchange(progress.may_retreat, false) &&
      !(outcome.peak <= divergent_growth * progress.before_cycle.peak)) {
    retreat(progress);
    return true;
  }
  lane_.enqueue(clearing(std::span(plane.update, shape_.pixel_count())));
  const bool is_lower = outcome.peak < 0.999 * progress.least_peak;
  progress.cycles_without_progress = is_lower ? 0 : progress.cycles_without_progress + 1;
  progress.least_peak = std::min(progress.least_peak, outcome.peak);

  std::optional<CleanStop> stop = reason_to_stop(progress);
  if (stop == CleanStop::noise && settings_.auto_mask_sigma > 0 && !plane.keeps_to_model) {
    plane.keeps_to_model = true;
    minor_.measure(plane);
    stop = reason_to_stop(progress);
  }
  if (stop) {
    outcome.stop = *stop;
    progress.is_done = true;
    return false;
  }
  progress.before_cycle = outcome;
  progress.may_retreat = true;
  ++outcome.major_cycles;
  const double depth = std::ldexp(settings_.major_gain, -progress.retreats);
  minor_.run(plane, std::max(final_level(progress), (1 - depth) * outcome.peak));
  return true;
}

void Cleaner::retreat(Progress& progress) {
  CleanOutcome& outcome = progress.plane.outcome;
  if (image_repeats_ || progress.retreats == max_retreats || !std::isfinite(outcome.peak)) {
    throw Error(fmt::format(
        "CLEAN diverged in {}, plane {}: the residual's peak grew from {:.3g} to {:.3g}; "
        "try a smaller gain, a higher threshold or a mask",
        name_of(outcome.pol), outcome.frame, progress.before_cycle.peak, outcome.peak));
  }
  ++progress.retreats;
  progress.cycles_without_progress = 0;
  progress.before_cycle.major_cycles = outcome.major_cycles + 1;
  outcome = progress.before_cycle;
  minor_.take_back(progress.plane);
}

double Cleaner::noise_level(const CleanPlane& plane) const {
  const double sigmas = plane.keeps_to_model ? 0 : settings_.auto_mask_sigma;
  return std::max(sigmas, settings_.auto_threshold_sigma) * plane.outcome.noise;
}

double Cleaner::final_level(const Progress& progress) const {
  return std::max(
      {settings_.threshold_jy, noise_level(progress.plane), accuracy_ * progress.first_peak});
}

std::optional<CleanStop> Cleaner::reason_to_stop(const Progress& progress) const {
  const CleanOutcome& outcome = progress.plane.outcome;
  if (settings_.threshold_jy > 0 && outcome.peak <= threshold_slack * settings_.threshold_jy)
    return CleanStop::threshold;
  if (outcome.peak <= noise_slack * noise_level(progress.plane)) return CleanStop::noise;
  if (outcome.peak <= noise_slack * accuracy_ * progress.first_peak) return CleanStop::accuracy;
  if (outcome.iterations >= settings_.max_iterations) return CleanStop::iterations;
  if (progress.cycles_without_progress >= max_cycles_without_progress) return CleanStop::stalled;
  return std::nullopt;
}

// Empty for a plane without data, or whose few samples give no main lobe.
std::optional<Beam> Cleaner::beam_of(const CleanPlane& plane) {
  if (plane.outcome.stop == CleanStop::no_data) return std::nullopt;
  if (settings_.beam) return settings_.beam;
  CubeShape centre = with_some_scale({std::min(shape_.width, max_fitted_side),
                                      std::min(shape_.height, max_fitted_side), shape_.pixel_x_rad,
                                      shape_.pixel_y_rad});
  const std::size_t row = shape_.height / 2 - centre.height / 2;
  const float* corner = plane.psf + row * shape_.width + shape_.width / 2 - centre.width / 2;
  const std::span pixels = buffers_.psf_centre.reserve(centre.pixel_count());
  lane_.enqueue(copy_of(std::span(corner, centre.width), pixels.data(), centre.height, shape_.width,
                        centre.width));
  lane_.record(*buffers_.psf_arrived);
  device_.wait_for(*buffers_.psf_arrived, Stage::wait_device);
  const std::optional<Beam> beam = fit_beam(pixels, ByteOrder::native, centre);
  if (beam || shape_.frame_count > 1) return beam;
  throw Error(fmt::format("the PSF of {} has no main lobe to restore with: give a beam",
                          name_of(plane.outcome.pol)));
}

// The updates are spent, so their memory takes the restored images.
void Cleaner::send(std::size_t pol, std::span<const Progress> frames, Delivery& delivery,
                   std::size_t depth) {
  std::vector<std::optional<Beam>> beams;
  for (const Progress& progress : frames) {
    const CleanPlane& plane = progress.plane;
    const std::optional<Beam> beam = beam_of(plane);
    beam ? minor_.restore(plane, *beam, plane.update) : minor_.blank(plane, plane.update);
    beams.push_back(shape_.pixel_x_rad > 0 ? beam : std::nullopt);
  }
  for (const auto& [product, kind] : {std::pair{Product::restored, update},
                                      {Product::model, model},
                                      {Product::residual, residual}}) {
    ImageBatch batch{product, pol, first_frame_, frame_count_};
    if (product == Product::restored) batch.beams = beams;
    const PendingImages pending = delivery.acquire(batch, depth);
    Shift shift =
        shift_of_images(images(kind, pol), {shape_.width, shape_.height, shape_.pixel_x_rad},
                        static_cast<int>(frame_count_));
    shift.y.pixel_rad = shape_.pixel_y_rad;
    lane_.enqueue(clearing(pending.summaries));
    delivery.shift_and_send(shift, pending, lane_, shape_.pols[pol]);
  }
}

}  // namespace uvflow
