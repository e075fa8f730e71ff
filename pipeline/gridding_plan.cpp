#include "pipeline/gridding_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"
#include "pipeline/gridding_kernel.hpp"

namespace uvflow {
namespace {

// Aliasing is estimated for a sky that is as bright outside the image as in it. The margin covers
// ones that are not.
constexpr double aliasing_margin = 2;
// Samples can crowd at one w, where their errors add up instead of averaging out.
constexpr double w_aliasing_margin = 3;
constexpr double best_accuracy = 2e-6;     // that single precision is worth asking for
constexpr double rounding_error = 2.5e-7;  // of gridding and transforming, before the correction
// A lone source has no sum to gather rounding in, but samples can line up with its aliases.
constexpr double edge_rounding_share = 0.62;  // on each axis
constexpr double edge_aliasing_margin = 1.3;

// `low` and `high` bound the samples' positions, in cells.
GridAxis make_axis(int size, double cells_per_wavelength, double low, double high, int support) {
  // Only prediction takes samples that are too long for the pixels, and they wrap around.
  const bool repeats = high > 0.501 * size;
  if (repeats) low = -size / 2.0;
  const double slack = 1e-6 * size;  // extents are measured in single precision
  const int first_frequency = static_cast<int>(std::floor(low - slack - support / 2.0)) + 1;
  const double offset = 1 - support / 2.0 - first_frequency;
  const float period = repeats ? static_cast<float>(size) : 0;
  const int last_cell = repeats ? size - 1 : static_cast<int>(high + slack + offset);
  return {{split(cells_per_wavelength), static_cast<float>(offset), last_cell, period,
           repeats ? 1 / period : 0},
          size,
          first_frequency,
          last_cell / (patch_size + 1 - support) + 1};
}

struct WTerms {
  WMethod method = WMethod::ignored;
  int support = 1;
  double count = 1;
  double oversampling = 0;  // if stacked
  double error = 0;
  double rounding_gain = 1;

  [[nodiscard]] bool has_layers() const { return method >= WMethod::interpolated; }
};

struct Candidate {
  int support = 0;
  int grid_width = 0;
  int grid_height = 0;
  double aliasing = 0;  // these two errors are before those of w
  double rounding = 0;
  WTerms w;
  GridLayout layout;
  double error = 0;
  double cost = INFINITY;
};

// Finds the cheapest plan within `epsilon`, for the image itself or for its moved twin. Plans that
// cost more than `ceiling` are of no interest, which spares most of the search.
class Planner {
 public:
  Planner(const GriddingTask& task, const DeviceInfo& device, double epsilon, double ceiling,
          const std::optional<Reprojection>& reprojection = {})
      : task_(task), device_(device), epsilon_(epsilon), reprojection_(reprojection) {
    if (reprojection) {
      const std::size_t pixels =
          std::max(reprojection->moved.pixel_count(), task.image.pixel_count());
      extra_bytes_ = sizeof(Row) * task.row_count + sizeof(float) * task.frame_count *
                                                        task.target_count *
                                                        (pixels - task.image.pixel_count());
      // Correcting it and the two passes each cost about what a layer's transform does.
      extra_cost_ =
          device.costs.stacked_element * task.frame_count * 3 *
          static_cast<double>(reprojection->moved.pixel_count() + task.image.pixel_count()) / 2;
      task_.image = reprojection->moved;
      task_.is_layered = true;
      mid_depth_ = reprojection->max_depth / 2;
      max_w_ = reprojection->max_w;
    } else {
      mid_depth_ = depth_at(std::min(task.image.corner(), 1.0), 0, 0, 0) / 2;
      max_w_ = task.extent.w * (1 + 1e-6);
      min_w_ = std::min(1 / task.extent.inverse_w * (1 - 1e-6), 0.99 * max_w_);
    }
    least_w_ = least_w();
    best_.cost = ceiling - extra_cost_;
    const int longest = std::max(task_.image.width, task_.image.height);
    for (int size = grid_size_for(min_oversampling * longest); size <= std::max(3 * longest, 64);
         size = grid_size_for(size + 1)) {
      const double oversampling = static_cast<double>(size) / longest;
      for (int support = min_support; support <= max_support; ++support) {
        consider_grid({support, grid_size_for(oversampling * task_.image.width - 1e-6),
                       grid_size_for(oversampling * task_.image.height - 1e-6)});
      }
    }
  }

  // Infinite if there is no plan.
  [[nodiscard]] double cost() const {
    return best_.support == 0 ? INFINITY : best_.cost + extra_cost_;
  }
  [[nodiscard]] bool needs_layers() const { return best_.support == 0 || best_.w.count > 1; }

  [[nodiscard]] GriddingPlan plan() const {
    if (best_.support != 0) return complete(best_);
    if (least_bytes_ != SIZE_MAX) {
      throw Error(fmt::format("gridding this image needs {} of memory, and {} is available",
                              format_memory(least_bytes_), format_memory(task_.memory_bytes)));
    }
    throw Error(fmt::format(
        "w reaches {:.3g} wavelengths, which over this field needs more than {} w terms; "
        "{}",
        max_w_, max_w_terms,
        task_.is_prediction
            ? "flagged rows are predicted too, so remove any whose w is junk, or crop the model"
            : "image a smaller field"));
  }

 private:
  // The less oversampled axis shapes the kernel of both.
  [[nodiscard]] const GriddingKernel& kernel_of(const Candidate& grid) const {
    return GriddingKernel::get(grid.support, std::min(1.0 * grid.grid_width / task_.image.width,
                                                      1.0 * grid.grid_height / task_.image.height));
  }

  [[nodiscard]] GriddingKernel::Errors errors_of(const GriddingKernel& kernel,
                                                 double margin) const {
    const GriddingKernel::Errors typical{margin * kernel.typical().aliasing,
                                         kernel.typical().rounding_gain};
    if (!task_.is_prediction) return typical;
    return {std::max(typical.aliasing, edge_aliasing_margin * kernel.at_edge().aliasing),
            std::max(typical.rounding_gain, edge_rounding_share * kernel.at_edge().rounding_gain)};
  }

  [[nodiscard]] static double error_of(const Candidate& grid, const WTerms& w) {
    const double rounding = grid.rounding * w.rounding_gain;
    return std::sqrt(grid.aliasing * grid.aliasing + w.error * w.error + rounding * rounding);
  }

  // Calls `use` with the cheapest of each kind of treatment that is accurate enough with this grid.
  template <typename Use>
  void for_each_w(const Candidate& grid, const Use& use) const {
    const auto offer = [&](const WTerms& w) {
      if (error_of(grid, w) > epsilon_) return false;
      use(w);
      return true;
    };
    if (!task_.corrects_w) return use(WTerms{});
    if (offer({.method = WMethod::negligible, .error = 4 * pi * max_w_ * mid_depth_})) return;

    const double phase_rad = pi * (max_w_ - min_w_) * mid_depth_;
    for (int terms = 1; terms <= WInterpolation::max_terms; ++terms) {
      const double error = WInterpolation::get(terms).error(phase_rad);
      if (offer({WMethod::interpolated, terms, 1.0 * terms, 0, error})) break;
    }
    for (int support = min_support; support <= max_support; ++support) {
      // Bisection for the least oversampling that is accurate enough.
      double enough = max_oversampling;
      for (double step = 32 * oversampling_step; step >= oversampling_step; step /= 2) {
        if (enough - step >= min_oversampling &&
            error_of(grid, stacked(support, enough - step)) <= epsilon_) {
          enough -= step;
        }
      }
      offer(stacked(support, enough));
    }
  }

  // No treatment of w that is accurate enough on its own does better, on any count.
  [[nodiscard]] WTerms least_w() const {
    WTerms least{WMethod::stacked, max_support, max_w_terms};
    for_each_w({}, [&](const WTerms& w) {
      least.method = std::min(least.method, w.method);
      least.support = std::min(least.support, w.support);
      least.count = std::min(least.count, w.count);
    });
    return least;
  }

  void consider_grid(Candidate grid) {
    const auto [aliasing, gain] = errors_of(kernel_of(grid), aliasing_margin);
    grid.aliasing = std::hypot(aliasing, aliasing, reprojection_ ? reprojection_->error : 0);
    grid.rounding = rounding_error * gain * gain;
    if (error_of(grid, {}) > epsilon_) return;
    if (least_w_.has_layers()) {
      Candidate ideal = grid;
      ideal.w = least_w_;
      ideal.layout = lay_out(ideal);
      ideal.layout.layer_count = StackLayers::max_layers;
      if (cost_of(ideal) >= best_.cost) return;
    }
    for_each_w(grid, [&](const WTerms& w) { consider(grid, w); });
  }

  [[nodiscard]] WTerms stacked(int support, double oversampling) const {
    const auto [aliasing, gain] =
        errors_of(GriddingKernel::get(support, oversampling), w_aliasing_margin);
    const double cells = (max_w_ - min_w_) * 2 * oversampling * mid_depth_;
    return {WMethod::stacked, support,  std::floor(cells + w_slack()) + support,
            oversampling,     aliasing, gain};
  }

  // In layers. It covers rounding the offset of the w axis to a float.
  [[nodiscard]] double w_slack() const { return 1e-6 * max_w_ * max_oversampling * mid_depth_; }

  // Keeps the candidate if it is the cheapest yet.
  void consider(Candidate candidate, const WTerms& w) {
    candidate.w = w;
    candidate.error = error_of(candidate, w);
    if (w.count > max_w_terms) return;
    candidate.layout = lay_out(candidate);
    const std::size_t bytes = layer_bytes(candidate);
    least_bytes_ = std::min(least_bytes_, bytes);
    if (bytes + extra_bytes_ > task_.memory_bytes) return;
    const int terms = static_cast<int>(w.count);
    const int longest =
        std::min<std::size_t>(StackLayers::max_layers, (task_.memory_bytes - extra_bytes_) / bytes);
    candidate.layout.layer_count = divide_up(terms, divide_up(terms, longest));
    candidate.cost = cost_of(candidate);
    if (candidate.cost < best_.cost) best_ = candidate;
  }

  [[nodiscard]] GridLayout lay_out(const Candidate& candidate) const {
    const double x_scale = task_.image.pixel_rad * candidate.grid_width;
    const double y_scale = task_.image.pixel_rad * candidate.grid_height;
    const double x_reach = task_.extent.u * x_scale;
    const double y_reach = task_.extent.v * y_scale;
    const bool has_w = candidate.w.has_layers() || task_.is_layered;
    // m rises with y, so with a transform of exp(+i), v runs backwards.
    const GridAxis x =
        make_axis(candidate.grid_width, x_scale, -x_reach, x_reach, candidate.support);
    const GridAxis y = make_axis(candidate.grid_height, -y_scale, has_w ? -y_reach : 0, y_reach,
                                 candidate.support);
    GridLayout layout{.has_w = has_w,
                      .column = has_w ? y : x,
                      .row = has_w ? x : y,
                      .tile_size = patch_size + 1 - candidate.support,
                      .w_support = candidate.w.support};
    layout.inverse_tile_size = 1.0F / static_cast<float>(layout.tile_size);
    // Rounded, so that similar jobs share their transforms' plans.
    const int reached = (layout.row.tile_count - 1) * layout.tile_size + patch_size;
    layout.stored_rows = std::min(layout.row.size, round_up(reached, layout.row.size / 32));
    return layout;
  }

  [[nodiscard]] std::size_t layer_bytes(const Candidate& candidate) const {
    const std::size_t width = candidate.grid_width;
    std::size_t transform_cells = device_.transposes_layers ? width * task_.image.height : 0;
    if (!candidate.layout.has_w)
      transform_cells = device_.real_transform_cells(width, candidate.grid_height);
    return sizeof(Complex) * task_.frame_count * (candidate.layout.layer_cells() + transform_cells);
  }

  [[nodiscard]] double cost_of(const Candidate& candidate) const {
    const GriddingCosts& costs = device_.costs;
    const GridLayout& layout = candidate.layout;
    const double windows = std::ceil(candidate.w.count / layout.layer_count);
    const double per_layer = costs.patch + costs.tap * candidate.support * candidate.support;
    const double gridding = static_cast<double>(task_.sample_count) *
                            (costs.sample * windows + per_layer * candidate.w.support);
    const double width = candidate.grid_width;
    if (layout.has_w) {
      return gridding + task_.frame_count * candidate.w.count * costs.stacked_element *
                            (layout.layer_cells() + width * task_.image.height);
    }
    const bool awkward = !std::has_single_bit<unsigned>(candidate.grid_height);
    return gridding + task_.frame_count * width * candidate.grid_height * costs.real_cell *
                          (awkward ? costs.awkward_size : 1);
  }

  [[nodiscard]] GriddingPlan complete(const Candidate& best) const {
    const GriddingKernel& kernel = kernel_of(best);
    GriddingPlan plan{
        .choice = {best.support, best.grid_width, best.grid_height, best.w.method,
                   static_cast<int>(best.w.count), best.error, reprojection_.has_value()},
        .reprojection = reprojection_,
        .layout = best.layout,
        .uv_kernel = kernel.taps(),
        .x_correction = kernel.correction(1.0 * best.grid_width / task_.image.width),
        .y_correction = kernel.correction(1.0 * best.grid_height / task_.image.height),
        .mid_depth = best.w.has_layers() ? mid_depth_ : 1};
    if (best.w.has_layers()) place_layers(best.w, plan);
    return plan;
  }

  // Cell 0 of the w axis starts at the least w. Interpolation has that one cell only.
  void place_layers(const WTerms& w, GriddingPlan& plan) const {
    const bool is_stacked = w.method == WMethod::stacked;
    const double cell_w = is_stacked ? 1 / (2 * w.oversampling * mid_depth_) : max_w_ - min_w_;
    const auto offset = static_cast<float>(-min_w_ / cell_w);
    const double start_w = -offset * cell_w;
    plan.layout.w = {split(1 / cell_w), offset, static_cast<int>(w.count) - w.support};
    plan.layout.turns_per_w = split(mid_depth_);
    if (is_stacked) {
      const GriddingKernel& kernel = GriddingKernel::get(w.support, w.oversampling);
      plan.w_kernel = kernel.taps();
      plan.w_correction = kernel.correction(w.oversampling);
      plan.first_w = start_w + (1 - w.support / 2.0) * cell_w;
      plan.w_step = cell_w;
    } else {
      const WInterpolation& interpolation = WInterpolation::get(w.support);
      plan.w_kernel = interpolation.taps();
      plan.first_w = start_w + (interpolation.node(0) + 1) / 2 * cell_w;
      plan.w_step = (interpolation.node(1) - interpolation.node(0)) / 2 * cell_w;
    }
  }

  GriddingTask task_;
  const DeviceInfo& device_;
  double epsilon_;
  std::optional<Reprojection> reprojection_;
  std::size_t extra_bytes_ = 0;
  double extra_cost_ = 0;
  double mid_depth_ = 0, min_w_ = 0, max_w_ = 0;
  WTerms least_w_;
  Candidate best_;
  std::size_t least_bytes_ = SIZE_MAX;
};

Planner cheapest_within(double epsilon, double ceiling, const GriddingTask& task,
                        const DeviceInfo& device) {
  Planner direct(task, device, epsilon, ceiling);
  if (!task.plane || !task.corrects_w || !direct.needs_layers()) return direct;
  const auto reprojection = plan_reprojection(task.image, task.extent, *task.plane, epsilon);
  if (!reprojection) return direct;
  Planner moved(task, device, epsilon, std::min(ceiling, direct.cost()), reprojection);
  return moved.cost() < direct.cost() ? moved : direct;
}

}  // namespace

int grid_size_for(double least) {
  for (int power = 4;; power *= 2) {
    for (const int factor : {8, 9, 10, 12, 14}) {
      if (factor * power >= least) return factor * power;
    }
  }
}

std::size_t least_gridding_bytes(const ImageGeometry& image, const DeviceInfo& device) {
  const std::size_t width = grid_size_for(1.5 * image.width);
  const std::size_t height = grid_size_for(1.5 * image.height);
  return sizeof(Complex) * (width * height + (device.transposes_layers ? width * image.height : 0));
}

GriddingPlan plan_gridding(const GriddingTask& task, const DeviceInfo& device) {
  const Planner planner = cheapest_within(task.epsilon, INFINITY, task, device);
  GriddingPlan plan = planner.plan();
  // Accuracy that is nearly free is taken, as it protects an image from brighter sky outside it.
  const double affordable = 1.1 * planner.cost() + device.costs.unnoticed;
  for (double epsilon = task.epsilon / 3; epsilon > best_accuracy; epsilon /= 3) {
    if (plan.choice.expected_error <= epsilon) continue;
    const Planner finer = cheapest_within(epsilon, affordable, task, device);
    if (finer.cost() > affordable) break;
    plan = finer.plan();
  }
  return plan;
}

}  // namespace uvflow
