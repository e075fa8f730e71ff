#include "io/cube/cube_layout.hpp"

#include "io/fits/dates.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// The line through the first and last centres. A single plane's step is its width.
LinearScale scale_through(const std::vector<Interval>& planes) {
  const auto gaps = static_cast<double>(planes.size() - 1);
  const double first = planes.front().centre;
  return {first, 1, gaps > 0 ? (planes.back().centre - first) / gaps : planes.front().width};
}

bool is_evenly_spaced(const std::vector<Interval>& planes) {
  constexpr double tolerance_steps = 1e-3;
  if (planes.size() < 2) return true;
  const LinearScale line = scale_through(planes);
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const double miss = planes[i].centre - (line.value + static_cast<double>(i) * line.step);
    if (!(std::abs(miss) < tolerance_steps * std::abs(line.step))) return false;
  }
  return true;
}

FrameAxes axes_of(const CubeShape& shape) {
  FrameAxes result;
  if (!shape.channels_hz.empty()) {
    result.axes.push_back(
        {AxisKind::frequency, shape.channels_hz.size(), scale_through(shape.channels_hz), "Hz"});
  }
  if (!shape.intervals_jd.empty()) {
    const LinearScale jd = scale_through(shape.intervals_jd);
    const double first_mjd = jd.value - mjd_zero_jd;
    const double midnight_mjd = std::floor(first_mjd);
    const LinearScale seconds{(first_mjd - midnight_mjd) * seconds_per_day, 1,
                              jd.step * seconds_per_day};
    result.axes.push_back({AxisKind::time, shape.intervals_jd.size(), seconds, "s"});
    result.time_reference_mjd = midnight_mjd;
  }
  if (result.axes.empty() && shape.frame_count > 1) {
    result.axes.push_back({AxisKind::unlabelled, shape.frame_count});
  }
  return result;
}

}  // namespace

CubeLayout::CubeLayout(const CubeShape& shape, const std::optional<FrameAxes>& frame_axes)
    : frame_axes_(frame_axes ? *frame_axes : axes_of(shape)),
      plane_strides_(frame_axes_.axes.size(), 1),
      evenly_spaced_(is_evenly_spaced(shape.channels_hz) && is_evenly_spaced(shape.intervals_jd)),
      pol_count_(shape.pols.size()),
      plane_count_(shape.frame_count * pol_count_) {
  const std::vector<FrameAxis>& axes = frame_axes_.axes;
  for (const FrameAxis& axis : axes) {
    if (axis.kind == AxisKind::frequency) frequency_ = axis;
  }
  std::size_t stride = channel_count() * pol_count_;
  for (const AxisKind kind : {AxisKind::time, AxisKind::unlabelled}) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].kind != kind || (kind == AxisKind::time && axes[i].length == 1)) continue;
      outer_axes_.push_back(axes[i]);
      plane_strides_[i] = stride;
      stride *= axes[i].length;
    }
  }
  if (stride != plane_count_) throw Error("the cube's axes do not match its number of frames");
}

std::size_t CubeLayout::plane_of(std::size_t frame, std::size_t pol_index) const {
  std::size_t plane = pol_index * channel_count();
  for (std::size_t i = 0; i < plane_strides_.size(); ++i) {
    const std::size_t length = frame_axes_.axes[i].length;
    plane += frame % length * plane_strides_[i];
    frame /= length;
  }
  return plane;
}

}  // namespace uvflow
