// From one block of weighted samples to the transform of each product.
#pragma once

#include "pipeline/gridding_plan.hpp"
#include "pipeline/scheduler.hpp"

namespace uvflow {

struct GridBuffers {
  explicit GridBuffers(Device& device) : owner(device) {}

  Device& owner;
  Buffer<std::uint32_t> bins{owner}, order{owner};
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

// The samples are sorted once, on the first stream, for every target.
class Gridder {
 public:
  Gridder(const GriddingPlan& plan, const ImageGeometry& image, const SampleView& samples,
          Device& device, GridBuffers& buffers)
      : plan_(plan), image_(image), samples_(samples), device_(device), buffers_(buffers) {}

  // Gives `finish` each target's shift, to complete and run on the target's stream. When it
  // returns, the first stream follows every other's last use of the samples.
  void run(std::span<const Target> targets,
           const std::function<void(const Target&, const Shift&)>& finish);

 private:
  SortSamples sort(const GridLayout& window);
  Complex* spread(const SortSamples& sorted, const Target& target);
  Shift transform_flat(Complex* grid, const Target& target);
  Shift stack(Complex* grid, const GridLayout& window, const Target& target);

  const GriddingPlan& plan_;
  const ImageGeometry& image_;
  const SampleView& samples_;
  Device& device_;
  GridBuffers& buffers_;
};

// A shift that moves nothing: its source is already centred and cropped.
Shift shift_of_images(const float* images, const ImageGeometry& image, int frame_count);

}  // namespace uvflow
