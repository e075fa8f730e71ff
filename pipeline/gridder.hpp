// Between one block of weighted samples and the transform of each product, either way.
#pragma once

#include "pipeline/gridding_plan.hpp"
#include "pipeline/scheduler.hpp"

namespace uvflow {

struct GridBuffers {
  explicit GridBuffers(Device& device) : owner(device) {}

  Device& owner;
  Buffer<std::uint32_t> bins{owner}, order{owner};
  Buffer<Row> rows{owner};  // less their plane, if the image is reprojected
  OnDemand<Buffer<Complex>> grids{owner}, transforms{owner};  // one a stream
  OnDemand<Buffer<float>> stacks{owner};                      // one a target
};

// One product of one polarisation, and the stream that makes it.
struct Target {
  std::size_t index;
  std::size_t pol_index;
  Pol pol;
  Product product;
  std::size_t stream;
};

// The samples are sorted on the first stream, once for every target. When a call returns, that
// stream follows every other's last use of them.
class Gridder {
 public:
  Gridder(const GriddingPlan& plan, const ImageGeometry& image, const SampleView& samples,
          Device& device, GridBuffers& buffers);

  // Gives `finish` each target's shift, to complete and run on the target's stream.
  void image(std::span<const Target> targets,
             const std::function<void(const Target&, const Shift&)>& finish);
  // Adds `sign` times each polarisation's model, [frame][y][x], to its samples. The plan is
  // layered.
  void predict(std::span<const Target> targets, std::span<const float* const> models, float sign);

 private:
  // Calls `use` with the Spread of each target in each window of w, which has all but its samples.
  void for_each_window(std::span<const Target> targets,
                       const std::function<void(const Target&, Spread)>& use);
  [[nodiscard]] float* stack_of(const Target& target);
  // The two passes between a moved image and a placed one, by way of the target's idle grid.
  std::array<Resample, 2> passes_for(const Target& target, const Spread& spread, float* placed);
  Shift reproject(Shift moved, const Target& target, const Spread& spread);
  void unproject(const float* model, const Target& target, const Spread& spread);
  SortSamples sort(const GridLayout& window);
  [[nodiscard]] std::size_t cell_count(const GridLayout& window) const;
  [[nodiscard]] Work gridding_work(Stage stage, const Target& target, const Spread& spread) const;
  Shift transform_flat(Complex* grid, const Target& target);
  StackLayers layers_of(const Spread& spread, const Target& target);
  void correct(ShiftAxis& x, ShiftAxis& y) const;

  const GriddingPlan& plan_;
  const ImageGeometry& placed_;
  const ImageGeometry& image_;  // that the grid transforms to: the same, unless it is reprojected
  SampleView samples_;
  Device& device_;
  GridBuffers& buffers_;
};

// A shift that moves nothing: its source is already centred and cropped.
Shift shift_of_images(const float* images, const ImageGeometry& image, int frame_count);

// How a job that grids divides the memory.
struct GriddingShare {
  Depth depth;
  std::size_t grid_bytes = 0;  // for each stream
  std::size_t total_bytes = 0;
};

// The appetite has the least that a stream's grid can do with.
GriddingShare share_for_gridding(Appetite appetite, std::size_t target_count, Scheduler& scheduler);

// Plans, as a timed stage, and keeps in the result the choice with most w terms.
GriddingPlan plan_and_note(const GriddingTask& task, Device& device, JobResult& result);

}  // namespace uvflow
