#include "pipeline/minor_cycle.hpp"

#include <numeric>

#include "pipeline/gridder.hpp"

namespace uvflow {
namespace {

using Histogram = std::span<const std::uint32_t>;

float start_of_bin(std::uint32_t bin) {
  return from_bits<float>(bin << ResidualStatistics::dropped_bits);
}

// A dirty image's mean is zero, so its median magnitude is its median absolute deviation.
double robust_sigma(Histogram counts) {
  constexpr double sigma_per_deviation = 1.4826;
  double rank = std::accumulate(counts.begin(), counts.end(), 0.0) / 2;
  std::uint32_t bin = 0;
  for (; rank > counts[bin]; ++bin) rank -= counts[bin];
  if (bin == 0) return 0;
  return sigma_per_deviation *
         std::lerp<double>(start_of_bin(bin), start_of_bin(bin + 1), rank / counts[bin]);
}

// The lowest level that at most `capacity` pixels reach, or that of the brightest bin.
float level_for(Histogram counts, std::uint32_t capacity) {
  std::uint64_t brighter = 0;
  for (std::uint32_t bin = counts.size(); bin > 0; --bin) {
    if (brighter > 0 && brighter + counts[bin - 1] > capacity) return start_of_bin(bin);
    brighter += counts[bin - 1];
  }
  return 0;
}

RealTransform transform_of(const PaddedImage& image, bool forward) {
  return {image.cells, image.width, image.height, image.pitch, 1, forward};
}

}  // namespace

MinorCycle::MinorCycle(const CleanSettings& settings, const CubeShape& shape, bool image_repeats,
                       Device& device, MinorBuffers& buffers)
    : settings_(settings),
      shape_(shape),
      image_repeats_(image_repeats),
      device_(device),
      buffers_(buffers),
      lane_(device.compute(0)) {
  // The PSF reaches half an image from its centre, so that much keeps it from wrapping around.
  const auto padded_side = [&](int side) {
    return image_repeats ? side : grid_size_for(1.5 * side);
  };
  padding_.width = padded_side(shape.width);
  padding_.height = padded_side(shape.height);
  padding_.pitch = device.info().half_plane_pitch(padding_.width);
}

std::size_t MinorCycle::memory_bytes() const {
  return sizeof(Complex) * (padding_.cell_count() +
                            device_.info().real_transform_cells(padding_.width, padding_.height));
}

SearchArea MinorCycle::area_of(const CleanPlane& plane) const {
  const ShiftAxis x{.size = shape_.width, .pixel_rad = shape_.pixel_x_rad};
  const ShiftAxis y{.size = shape_.height, .pixel_rad = shape_.pixel_y_rad};
  return {plane.residual,        x,          y,
          reaches_horizon(x, y), plane.mask, plane.keeps_to_model ? plane.model : nullptr};
}

PaddedImage MinorCycle::padded(Buffer<Complex>& buffer) const {
  PaddedImage image = padding_;
  image.cells = buffer.reserve(image.cell_count()).data();
  return image;
}

void MinorCycle::measure(CleanPlane& plane) {
  lane_.run({Stage::clean, plane.outcome.pol},
            {MeasureResidual{area_of(plane), buffers_.statistics.cleared(lane_)}});
  const ResidualStatistics& statistics = buffers_.statistics.read(lane_);
  plane.outcome.peak = from_bits<float>(statistics.peak_bits);
  plane.outcome.noise = std::isfinite(plane.outcome.peak) ? robust_sigma(statistics.sky) : NAN;
  least_candidate_ = level_for(statistics.allowed, device_.info().clean_candidates);
}

void MinorCycle::run(CleanPlane& plane, double target) {
  CleanOutcome& outcome = plane.outcome;
  const auto capacity = static_cast<std::uint32_t>(device_.info().clean_candidates);
  Candidate* candidates = buffers_.candidates.reserve(capacity).data();
  const PaddedImage components = padded(buffers_.components);
  const double first_peak = outcome.peak;
  for (bool is_first = true;; is_first = false) {
    const float floor = std::max(least_candidate_, static_cast<float>(target));
    MinorRound* progress = buffers_.round.cleared(lane_);
    lane_.run({Stage::clean, outcome.pol},
              {clearing(std::span(components.cells, components.cell_count())),
               SelectCandidates{area_of(plane), floor, candidates, capacity, progress},
               FindComponents{candidates, capacity, progress, plane.psf, shape_.width,
                              shape_.height, image_repeats_, static_cast<float>(settings_.gain),
                              floor, settings_.max_iterations - outcome.iterations, plane.model,
                              plane.update, components}});
    const MinorRound round = buffers_.round.read(lane_);
    outcome.iterations += round.iterations;
    outcome.model_flux += round.flux;
    const bool is_last = least_candidate_ <= target || round.peak > floor;
    if (is_last && !image_repeats_) return;

    if (is_first) transform_kernel({.image = plane.psf}, outcome.pol);
    add_convolved(plane, -1, plane.residual);
    if (is_last || outcome.iterations == settings_.max_iterations) return;
    measure(plane);
    if (!(outcome.peak > target && outcome.peak < 1.2 * first_peak)) return;
  }
}

Shift MinorCycle::copying(const float* from, float* to) const {
  Shift shift = shift_of_images(from, {shape_.width, shape_.height}, 1);
  shift.images = to;
  return shift;
}

void MinorCycle::take_back(const CleanPlane& plane) {
  Shift negate = copying(plane.update, plane.update);
  negate.factor = -1;
  Shift add = copying(plane.update, plane.model);
  add.earlier = plane.model;
  lane_.run({Stage::clean, plane.outcome.pol}, {negate, add});
}

void MinorCycle::blank(const CleanPlane& plane, float* image) {
  Shift shift = copying(plane.residual, image);
  shift.factor = NAN;
  lane_.run({Stage::clean, plane.outcome.pol}, {shift});
}

void MinorCycle::restore(const CleanPlane& plane, const Beam& beam, float* restored) {
  // A step in x goes west, and one in y north. These are in widths of the beam, along each axis.
  const CubeShape scaled = with_some_scale(shape_);
  const double radians = pi / 180;
  const double sine = std::sin(beam.angle_deg * radians);
  const double cosine = std::cos(beam.angle_deg * radians);
  const double major_x = -scaled.pixel_x_rad * sine / (beam.major_deg * radians);
  const double major_y = scaled.pixel_y_rad * cosine / (beam.major_deg * radians);
  const double minor_x = -scaled.pixel_x_rad * cosine / (beam.minor_deg * radians);
  const double minor_y = -scaled.pixel_y_rad * sine / (beam.minor_deg * radians);
  const auto exponent = [](double widths_squared) {
    return static_cast<float>(-4 * std::log(2) * widths_squared);
  };
  transform_kernel({.xx = exponent(major_x * major_x + minor_x * minor_x),
                    .xy = exponent(2 * (major_x * major_y + minor_x * minor_y)),
                    .yy = exponent(major_y * major_y + minor_y * minor_y)},
                   plane.outcome.pol);
  lane_.run({Stage::clean, plane.outcome.pol}, {Pad{.image = plane.model,
                                                    .width = shape_.width,
                                                    .height = shape_.height,
                                                    .padded = padded(buffers_.components)}});
  add_convolved(plane, 1, restored);
}

void MinorCycle::transform_kernel(Pad kernel, Pol pol) {
  kernel.width = shape_.width;
  kernel.height = shape_.height;
  kernel.centre_at_origin = true;
  kernel.padded = padded(buffers_.kernel);
  lane_.run({Stage::clean, pol}, {kernel, transform_of(kernel.padded, true)});
}

// Of the components with the kernel, to the residual.
void MinorCycle::add_convolved(const CleanPlane& plane, float sign, float* sum) {
  const PaddedImage image = padded(buffers_.components);
  const float scale = sign / static_cast<float>(image.width) / static_cast<float>(image.height);
  lane_.run({Stage::clean, plane.outcome.pol},
            {transform_of(image, true),
             MultiplySpectra{image.cells, padded(buffers_.kernel).cells, image.cell_count(), scale},
             transform_of(image, false),
             Shift{.transformed = image.row(0),
                   .pitch = 2 * image.pitch,
                   .x = {shape_.width, image.width},
                   .y = {shape_.height, image.height},
                   .earlier = plane.residual,
                   .images = sum}});
}

CubeShape with_some_scale(CubeShape shape) {
  if (shape.pixel_x_rad == 0) shape.pixel_x_rad = shape.pixel_y_rad = 1e-6;
  return shape;
}

}  // namespace uvflow
