// The axes of an output cube, and where each plane lies along them.
#pragma once

#include <optional>
#include <vector>

#include "io/cube/frame_axes.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

// Planes are stored with frequency running fastest, then polarisation, then the outer axes.
class CubeLayout {
 public:
  // Without `frame_axes`, the shape's channels and intervals give the axes.
  CubeLayout(const CubeShape& shape, const std::optional<FrameAxes>& frame_axes);

  [[nodiscard]] const FrameAxes& frame_axes() const { return frame_axes_; }
  [[nodiscard]] const std::optional<FrameAxis>& frequency() const { return frequency_; }
  // Time, where there are several intervals, and then the unlabelled axes.
  [[nodiscard]] const std::vector<FrameAxis>& outer_axes() const { return outer_axes_; }
  // False where the linear axes only approximate the planes' frequencies or times.
  [[nodiscard]] bool evenly_spaced() const { return evenly_spaced_; }

  [[nodiscard]] std::size_t channel_count() const { return frequency_ ? frequency_->length : 1; }
  [[nodiscard]] std::size_t pol_count() const { return pol_count_; }
  [[nodiscard]] std::size_t plane_count() const { return plane_count_; }
  [[nodiscard]] std::size_t plane_of(std::size_t frame, std::size_t pol_index) const;

 private:
  FrameAxes frame_axes_;
  std::optional<FrameAxis> frequency_;
  std::vector<FrameAxis> outer_axes_;
  std::vector<std::size_t> plane_strides_;  // for each of the frame axes
  bool evenly_spaced_;
  std::size_t pol_count_;
  std::size_t plane_count_;
};

}  // namespace uvflow
