// Gives samples their imaging weights, and tells the host what they are.
#pragma once

#include "pipeline/gridding_plan.hpp"
#include "pipeline/sample_store.hpp"

namespace uvflow {

// What the host reads back for each block.
struct Readback {
  Census censuses[max_polarisations];
  WPlane plane;
  TimeBounds times;  // of every row decoded since the start
};

struct WeightBuffers {
  explicit WeightBuffers(Device& device)
      : owner(device), read_back(device.backend().make_event(EventUse::short_wait)) {}

  Device& owner;
  std::unique_ptr<Event> read_back;
  Buffer<Readback> readback{owner}, host_readback{owner, MemorySpace::pinned};
  Buffer<double> totals{owner}, density{owner};
  Buffer<DensityMoments> moments{owner};
};

// All of its work is on the first stream.
class Weigher {
 public:
  // An image without a pixel size cuts no long baselines, and serves only for `survey`.
  Weigher(const ImageSettings& settings, const ImageGeometry& image, std::vector<Pol> pols,
          Device& device, WeightBuffers& buffers);

  [[nodiscard]] std::size_t bytes_per_frame() const;

  // These two wait for the device.
  Readback survey(const SampleView& samples) { return run(samples, false); }
  Readback weigh(const SampleView& samples) { return run(samples, true); }
  // This does not wait: `use` is called on another thread, ahead of the stream's later work.
  void weigh_then(const SampleView& samples, std::function<void(const Readback&)> use);

  // Call it before weighing these frames' blocks. Unless weights are natural it reads them all.
  void start(Range frames, SampleStore& store);
  // Call it before weighing the same blocks afresh.
  void forget_totals() { lane_.enqueue(clearing(std::span(totals_, pols_.size() * frame_count_))); }
  // One a frame, growing as blocks are weighed.
  [[nodiscard]] double* totals(std::size_t pol) const { return totals_ + pol * frame_count_; }

 private:
  [[nodiscard]] DensityGrid density_of(std::size_t pol) const;
  const Readback* enqueue(const SampleView& samples, bool changes_weights);
  Readback run(const SampleView& samples, bool changes_weights);

  const ImageSettings& settings_;
  std::vector<Pol> pols_;
  Device& device_;
  WeightBuffers& buffers_;
  Lane& lane_;
  UvLimits limits_;
  DensityGrid density_;
  std::size_t frame_count_ = 0;
  double* totals_ = nullptr;
  DensityMoments* moments_ = nullptr;
};

}  // namespace uvflow
