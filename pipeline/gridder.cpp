#include "pipeline/gridder.hpp"

#include <algorithm>

namespace uvflow {
namespace {

// More w layers in memory mean fewer passes over the samples, with returns that soon diminish.
constexpr std::size_t ample_cpu_grid_bytes = std::size_t{2} << 30;
constexpr std::size_t ample_gpu_grid_bytes = std::size_t{8} << 30;

Work transform_work(const StackLayers& stack, Pol pol) {
  const GridLayout& layout = stack.layout;
  const std::size_t cells =
      layout.layer_cells() + static_cast<std::size_t>(stack.height) * layout.row.size;
  return {Stage::fft, pol, 2 * sizeof(Complex) * cells * layout.layer_count * stack.frame_count};
}

Work resampling_work(const std::array<Resample, 2>& passes, Pol pol) {
  std::size_t floats = 0;
  for (const Resample& pass : passes) floats += pass.moved_count() + pass.placed_count();
  return {Stage::reproject, pol, sizeof(float) * floats};
}

}  // namespace

Gridder::Gridder(const GriddingPlan& plan, const ImageGeometry& image, const SampleView& samples,
                 Device& device, GridBuffers& buffers)
    : plan_(plan),
      placed_(image),
      image_(plan.reprojection ? plan.reprojection->moved : image),
      samples_(samples),
      device_(device),
      buffers_(buffers) {
  if (!plan.reprojection) return;
  Row* rows = buffers.rows.reserve(samples.row_count).data();
  device.compute(0).run({Stage::reproject, Pol::none, 2 * sizeof(Row) * samples.row_count},
                        {SubtractPlane{samples, plan.reprojection->plane, rows}});
  samples_.rows = rows;
}

void Gridder::image(std::span<const Target> targets,
                    const std::function<void(const Target&, const Shift&)>& finish) {
  for_each_window(targets, [&](const Target& target, Spread spread) {
    Lane& lane = device_.compute(target.stream);
    spread.values = target.product == Product::psf ? nullptr : samples_.values[target.pol_index];
    spread.weights = samples_.weights[target.pol_index];
    lane.run(gridding_work(Stage::grid, target, spread),
             {clearing(std::span(spread.grid, cell_count(spread.layout))), spread});

    const GridLayout& window = spread.layout;
    Shift shift;
    if (window.has_w) {
      StackLayers stack = layers_of(spread, target);
      stack.accumulate = window.first_layer > 0;
      stack.images = stack_of(target);
      lane.run(transform_work(stack, target.pol), {stack});
      shift = shift_of_images(stack.images, image_, samples_.frame_count);
    } else {
      shift = transform_flat(spread.grid, target);
    }
    if (window.first_layer + window.layer_count < plan_.choice.w_terms) return;
    shift.corrects_taper = true;
    correct(shift.x, shift.y);
    finish(target, plan_.reprojection ? reproject(shift, target, spread) : shift);
  });
}

void Gridder::predict(std::span<const Target> targets, std::span<const float* const> models,
                      float sign) {
  for_each_window(targets, [&](const Target& target, const Spread& twin) {
    Lane& lane = device_.compute(target.stream);
    const Shift axes = shift_of_images(nullptr, image_, 1);
    UnstackLayers unstack{layers_of(twin, target), models[target.pol_index], axes.x, axes.y};
    if (plan_.reprojection) {
      if (twin.layout.first_layer == 0) unproject(unstack.models, target, twin);
      unstack.models = stack_of(target);
    }
    correct(unstack.x, unstack.y);
    lane.run(transform_work(unstack.twin, target.pol), {unstack});
    lane.run(gridding_work(Stage::degrid, target, twin),
             {Gather{twin, samples_.values[target.pol_index], sign}});
  });
}

float* Gridder::stack_of(const Target& target) {
  const std::size_t pixels = std::max(image_.pixel_count(), placed_.pixel_count());
  return buffers_.stacks[target.index].reserve(pixels * samples_.frame_count).data();
}

std::array<Resample, 2> Gridder::passes_for(const Target& target, const Spread& spread,
                                            float* placed) {
  const Reprojection& reprojection = plan_.reprojection.value();
  Resample first = reprojection.along_x(placed_, samples_.frame_count);
  Resample second = reprojection.along_y(placed_, samples_.frame_count);
  first.moved = stack_of(target);
  first.placed = second.moved = reinterpret_cast<float*>(spread.grid);
  second.placed = placed;
  return {first, second};
}

Shift Gridder::reproject(Shift moved, const Target& target, const Spread& spread) {
  moved.images = stack_of(target);
  moved.image_stride = image_.pixel_count();
  const std::array passes = passes_for(target, spread, moved.images);
  device_.compute(target.stream)
      .run(resampling_work(passes, target.pol), {moved, passes[0], passes[1]});
  return shift_of_images(moved.images, placed_, samples_.frame_count);
}

void Gridder::unproject(const float* model, const Target& target, const Spread& spread) {
  const std::array passes = passes_for(target, spread, const_cast<float*>(model));  // only read
  const auto emptying = [](const Resample& pass) {
    return clearing(std::span(pass.moved, pass.moved_count()));
  };
  device_.compute(target.stream)
      .run(resampling_work(passes, target.pol), {emptying(passes[1]), Unresample{passes[1]},
                                                 emptying(passes[0]), Unresample{passes[0]}});
}

void Gridder::for_each_window(std::span<const Target> targets,
                              const std::function<void(const Target&, Spread)>& use) {
  Lane& first_lane = device_.compute(0);
  const int terms = plan_.choice.w_terms;
  const std::size_t between_cells =
      plan_.reprojection
          ? plan_.reprojection->along_x(placed_, samples_.frame_count).placed_count() / 2 + 1
          : 0;
  for (int first_layer = 0; first_layer < terms; first_layer += plan_.layout.layer_count) {
    GridLayout window = plan_.layout;
    window.first_layer = first_layer;
    window.layer_count = std::min(window.layer_count, terms - first_layer);
    const SortSamples sorted = sort(window);
    for (const Target& target : targets) device_.compute(target.stream).follow(first_lane);
    for (const Target& target : targets) {
      Spread spread{.samples = samples_,
                    .layout = window,
                    .uv_kernel = plan_.uv_kernel,
                    .w_kernel = plan_.w_kernel,
                    .order = sorted.order,
                    .bin_ends = sorted.bins,
                    .sorted_count = sorted.bins + sorted.bin_count()};
      spread.grid =
          buffers_.grids[target.stream].reserve(std::max(cell_count(window), between_cells)).data();
      use(target, spread);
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

std::size_t Gridder::cell_count(const GridLayout& window) const {
  return window.layer_cells() * window.layer_count * samples_.frame_count;
}

Work Gridder::gridding_work(Stage stage, const Target& target, const Spread& spread) const {
  return {stage, target.pol, sizeof(Complex) * (cell_count(spread.layout) + 2 * samples_.size())};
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
  Shift shift = transform_half_planes(aggregate, device_.info(), device_.compute(target.stream),
                                      target.pol, frame_bytes * samples_.frame_count);
  shift.x = {image_.width, layout.column.size, image_.width / 2, image_.pixel_rad};
  shift.y = {image_.height, layout.row.size, image_.height / 2, image_.pixel_rad};
  return shift;
}

StackLayers Gridder::layers_of(const Spread& spread, const Target& target) {
  const GridLayout& window = spread.layout;
  const std::size_t lines =
      static_cast<std::size_t>(window.layer_count) * samples_.frame_count * image_.height;
  return {
      .grid = spread.grid,
      .layout = window,
      .frame_count = samples_.frame_count,
      .transposed = device_.info().transposes_layers
                        ? buffers_.transforms[target.stream].reserve(lines * window.row.size).data()
                        : nullptr,
      .width = image_.width,
      .height = image_.height,
      .pixel_rad = image_.pixel_rad,
      .tilt_x = plan_.reprojection ? plan_.reprojection->tilt_x() : 0,
      .tilt_y = plan_.reprojection ? plan_.reprojection->tilt_y() : 0,
      .mid_depth = plan_.mid_depth,
      .first_w = plan_.first_w + window.first_layer * plan_.w_step,
      .w_step = plan_.w_step,
      .w_correction = plan_.w_correction};
}

void Gridder::correct(ShiftAxis& x, ShiftAxis& y) const {
  x.correction = plan_.x_correction;
  y.correction = plan_.y_correction;
}

Shift shift_of_images(const float* images, const ImageGeometry& image, int frame_count) {
  return {.transformed = images,
          .pitch = image.width,
          .x = {image.width, image.width, 0, image.pixel_rad},
          .y = {image.height, image.height, 0, image.pixel_rad},
          .frame_count = frame_count};
}

GriddingShare share_for_gridding(Appetite appetite, std::size_t target_count,
                                 Scheduler& scheduler) {
  const Device& device = scheduler.device();
  Depth depth = scheduler.depth_for(appetite);
  depth.streams = std::min(depth.streams, target_count);
  // Each CPU kernel already has every core, so more grids would only take memory.
  const bool on_cpu = device.info().shares_host_memory;
  if (on_cpu && !scheduler.streams_chosen()) depth.streams = 1;
  const std::size_t spare = (device.memory_limit_bytes() - appetite.total(depth)) / depth.streams;
  appetite.stream_bytes += std::min(spare, on_cpu ? ample_cpu_grid_bytes : ample_gpu_grid_bytes);
  return {depth, appetite.stream_bytes, appetite.total(depth)};
}

GriddingPlan plan_and_note(const GriddingTask& task, Device& device, JobResult& result) {
  const HostTimer timer = device.time({Stage::plan});
  const GriddingPlan plan = plan_gridding(task, device.info());
  if (!result.gridding || plan.choice.w_terms > result.gridding->w_terms)
    result.gridding = plan.choice;
  return plan;
}

}  // namespace uvflow
