// CLEAN within one plane. All of its work is on the first stream.
#pragma once

#include "pipeline/clean_settings.hpp"
#include "pipeline/scheduler.hpp"
#include "pipeline/small_transfers.hpp"

namespace uvflow {

struct MinorBuffers {
  explicit MinorBuffers(Device& device) : owner(device) {}

  Device& owner;
  Readout<ResidualStatistics> statistics{owner};
  Readout<MinorRound> round{owner};
  Buffer<Candidate> candidates{owner};
  Buffer<Complex> components{owner}, kernel{owner};
};

// One plane's images on the device.
struct CleanPlane {
  float* residual = nullptr;
  const float* psf = nullptr;
  float* model = nullptr;
  float* update = nullptr;  // the components that the visibilities have yet to lose
  const std::uint8_t* mask = nullptr;
  bool keeps_to_model = false;  // the second phase of auto-masking
  CleanOutcome outcome;
};

class MinorCycle {
 public:
  // The image of gridded planes repeats, so its PSF is exact and no padding is needed.
  MinorCycle(const CleanSettings& settings, const CubeShape& shape, bool image_repeats,
             Device& device, MinorBuffers& buffers);

  [[nodiscard]] std::size_t memory_bytes() const;

  // Sets the outcome's peak and noise.
  void measure(CleanPlane& plane);
  // Follows `measure`. Cleans until the peak is at most `target` or the iterations run out. Unless
  // the image repeats, the residual is then stale: a major cycle must replace it.
  void run(CleanPlane& plane, double target);
  // Negates the update and adds it to the model, so that the next major cycle undoes the last.
  void take_back(const CleanPlane& plane);
  // Writes the residual plus the model convolved with the beam.
  void restore(const CleanPlane& plane, const Beam& beam, float* restored);
  void blank(const CleanPlane& plane, float* image);

 private:
  [[nodiscard]] SearchArea area_of(const CleanPlane& plane) const;
  [[nodiscard]] Shift copying(const float* from, float* to) const;
  PaddedImage padded(Buffer<Complex>& buffer) const;
  void transform_kernel(Pad kernel, Pol pol);
  void add_convolved(const CleanPlane& plane, float sign, float* sum);

  const CleanSettings& settings_;
  const CubeShape& shape_;
  bool image_repeats_;
  Device& device_;
  MinorBuffers& buffers_;
  Lane& lane_;
  PaddedImage padding_;
  float least_candidate_ = 0;  // as last measured
};

// Images without a scale get a nominal one, so that a beam can be fitted and drawn.
CubeShape with_some_scale(CubeShape shape);

}  // namespace uvflow
