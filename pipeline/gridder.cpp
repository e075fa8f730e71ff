#include "pipeline/gridder.hpp"

#include <algorithm>

namespace uvflow {

void Gridder::run(std::span<const Target> targets,
                  const std::function<void(const Target&, const Shift&)>& finish) {
  Lane& first_lane = device_.compute(0);
  const int terms = plan_.choice.w_terms;
  for (int first_layer = 0; first_layer < terms; first_layer += plan_.layout.layer_count) {
    GridLayout window = plan_.layout;
    window.first_layer = first_layer;
    window.layer_count = std::min(window.layer_count, terms - first_layer);
    const SortSamples sorted = sort(window);
    for (const Target& target : targets) device_.compute(target.stream).follow(first_lane);

    for (const Target& target : targets) {
      Complex* grid = spread(sorted, target);
      Shift shift = window.has_w ? stack(grid, window, target) : transform_flat(grid, target);
      if (first_layer + window.layer_count < terms) continue;
      shift.corrects_taper = true;
      shift.x.correction = plan_.x_correction;
      shift.y.correction = plan_.y_correction;
      finish(target, shift);
    }
    for (const Target& target : targets) first_lane.follow(device_.compute(target.stream));
  }
}

SortSamples Gridder::sort(const GridLayout& window) {
  SortSamples sort{samples_, window};
  sort.bins = buffers_.bins.reserve(sort.bin_count() + 1).data();
  sort.order = buffers_.order.reserve(samples_.size()).data();
  device_.compute(0).run({Stage::sort, Pol::none, 3 * sizeof(float) * samples_.size()}, {sort});
  return sort;
}

Complex* Gridder::spread(const SortSamples& sorted, const Target& target) {
  const GridLayout& window = sorted.layout;
  const std::span grid = buffers_.grids[target.stream].reserve(
      window.layer_cells() * window.layer_count * samples_.frame_count);
  const Spread spread{
      .samples = samples_,
      .values = target.product == Product::psf ? nullptr : samples_.values[target.pol_index],
      .weights = samples_.weights[target.pol_index],
      .layout = window,
      .column_kernel = plan_.column_kernel,
      .row_kernel = plan_.row_kernel,
      .w_kernel = plan_.w_kernel,
      .order = sorted.order,
      .bin_ends = sorted.bins,
      .sorted_count = sorted.bins + sorted.bin_count(),
      .grid = grid.data()};
  const std::size_t bytes = grid.size_bytes() + 2 * sizeof(Complex) * samples_.size();
  device_.compute(target.stream).run({Stage::grid, target.pol, bytes}, {clearing(grid), spread});
  return grid.data();
}

Shift Gridder::transform_flat(Complex* grid, const Target& target) {
  const GridLayout& layout = plan_.layout;
  const std::size_t frame_bytes = layout.layer_cells() * sizeof(Complex);
  const auto values_at = [&](std::size_t offset) {
    return CellValues{reinterpret_cast<const std::byte*>(grid) + offset, sizeof(Complex),
                      frame_bytes};
  };
  const int pitch = device_.info().half_plane_pitch(layout.column.size);
  const std::span half_planes = buffers_.transforms[target.stream].reserve(
      static_cast<std::size_t>(pitch) * layout.row.size * samples_.frame_count);
  const Aggregate aggregate{.x = {layout.column.size},
                            .y = {layout.row.size, layout.stored_row(-layout.row.first_frequency)},
                            .stored_rows = layout.stored_rows,
                            .frame_count = samples_.frame_count,
                            .terms = {{.cells = {values_at(0), values_at(sizeof(float))}}},
                            .half_planes = half_planes.data(),
                            .pitch = pitch};
  Shift shift = transform_half_planes(aggregate, device_.compute(target.stream), target.pol,
                                      frame_bytes * samples_.frame_count);
  shift.x = {image_.width, layout.column.size, image_.width / 2, image_.pixel_rad};
  shift.y = {image_.height, layout.row.size, image_.height / 2, image_.pixel_rad};
  return shift;
}

Shift Gridder::stack(Complex* grid, const GridLayout& window, const Target& target) {
  const std::size_t layers = static_cast<std::size_t>(window.layer_count) * samples_.frame_count;
  const std::size_t transposed_cells = layers * image_.height * window.row.size;
  const std::span images =
      buffers_.stacks[target.index].reserve(image_.pixel_count() * samples_.frame_count);
  const StackLayers stack{
      .grid = grid,
      .layout = window,
      .frame_count = samples_.frame_count,
      .transposed = device_.info().transposes_layers
                        ? buffers_.transforms[target.stream].reserve(transposed_cells).data()
                        : nullptr,
      .width = image_.width,
      .height = image_.height,
      .pixel_rad = image_.pixel_rad,
      .mid_depth = plan_.mid_depth,
      .first_w = plan_.first_w + window.first_layer * plan_.w_step,
      .w_step = plan_.w_step,
      .w_correction = plan_.w_correction,
      .accumulate = window.first_layer > 0,
      .images = images.data()};
  const std::size_t bytes =
      2 * sizeof(Complex) * (layers * window.layer_cells() + transposed_cells);
  device_.compute(target.stream).run({Stage::fft, target.pol, bytes}, {stack});
  return shift_of_images(images.data(), image_, samples_.frame_count);
}

Shift shift_of_images(const float* images, const ImageGeometry& image, int frame_count) {
  return {.transformed = images,
          .pitch = image.width,
          .x = {image.width, image.width, 0, image.pixel_rad},
          .y = {image.height, image.height, 0, image.pixel_rad},
          .frame_count = frame_count};
}

}  // namespace uvflow
