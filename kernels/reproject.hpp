// A snapshot's baselines lie near a plane, w = a u + b v. That part of the w phase only moves each
// pixel, by (a, -b) × depth. So the image can be made from what is left of w, with far fewer terms,
// and then be resampled to where its pixels belong.
#pragma once

#include "kernels/samples.hpp"
#include "kernels/taps.hpp"

namespace uvflow {

struct WPlane {
  float per_u = 0;
  float per_v = 0;
};

// 1 - n of the direction that is moved by tilt × (1 - n) to (x, y).
UVFLOW_INLINE double depth_at(double x, double y, double tilt_x, double tilt_y) {
  const double squared = x * x + y * y;
  const double middle = 1 + tilt_x * x + tilt_y * y;
  const double steepness = 1 + tilt_x * tilt_x + tilt_y * tilt_y;
  return squared / (middle + sqrt(greater(middle * middle - steepness * squared, 0.0)));
}

// The normal equations of a least-squares plane.
struct PlaneSums {
  double uu, uv, vv, uw, vw;

  UVFLOW_INLINE PlaneSums operator+(const PlaneSums& b) const {
    return {uu + b.uu, uv + b.uv, vv + b.vv, uw + b.uw, vw + b.vw};
  }
  [[nodiscard]] UVFLOW_INLINE WPlane solve() const {
    // Of the many planes through baselines in a line, the ridge picks the least tilted.
    const double ridge = 1e-9 * (uu + vv);
    const double determinant = (uu + ridge) * (vv + ridge) - uv * uv;
    if (!(determinant > 0)) return {};
    return {static_cast<float>((uw * (vv + ridge) - vw * uv) / determinant),
            static_cast<float>((vw * (uu + ridge) - uw * uv) / determinant)};
  }
};

// Fits a few of the rows. A poor fit costs only time, as the census measures what it leaves.
struct FitPlane {
  static constexpr std::uint32_t picks = 256;
  SampleView samples;
  WPlane* plane = nullptr;

  [[nodiscard]] UVFLOW_INLINE PlaneSums sums_of(std::uint32_t pick) const {
    // Steps of the golden ratio never keep pace with the baselines' own cycle.
    const std::uint32_t fraction = pick * 0x9e3779b9U;
    const Row row = samples.rows[std::uint64_t{fraction} * samples.row_count >> 32];
    if (row.fate != Fate::used || row.first_frame < 0) return {};
    const double u = row.u_s.high;
    const double v = row.v_s.high;
    return {u * u, u * v, v * v, u * row.w_s.high, v * row.w_s.high};
  }
};

// Copies the rows, with the plane taken from their w.
struct SubtractPlane {
  SampleView samples;
  WPlane plane;
  Row* rows = nullptr;

  UVFLOW_INLINE void apply(std::uint32_t index) const {
    const auto whole = [](Split number) { return static_cast<double>(number.high) + number.low; };
    Row row = samples.rows[index];
    row.w_s = split(whole(row.w_s) - plane.per_u * whole(row.u_s) - plane.per_v * whole(row.v_s));
    rows[index] = row;
  }
};

inline constexpr int resampling_taps = 16;
using ResamplingTaps = Taps<resampling_taps>;

// Resamples each line of the moved image, and transposes it, so that two of these undo the move.
struct Resample {
  float* moved = nullptr;   // [frame][line_count][moved_length]
  float* placed = nullptr;  // [frame][placed_length][line_count]
  int frame_count = 1;
  int line_count = 0;
  int moved_length = 0;
  int placed_length = 0;
  double line_rad = 0;  // these three are spacings
  double moved_rad = 0;
  double placed_rad = 0;
  double tilt = 0;         // along the lines
  double tilt_across = 0;  // zero if the lines themselves are in place
  ResamplingTaps taps;

  [[nodiscard]] UVFLOW_INLINE AxisPosition source_of(int line, int element) const {
    const int from_centre = element - placed_length / 2;
    const int line_from_centre = line - line_count / 2;
    const int first_tap_of_centre = moved_length / 2 + 1 - resampling_taps / 2;
    const double along = from_centre * placed_rad;
    const double depth = depth_at(along, line_from_centre * line_rad, 0, tilt_across);
    const double wanted = (along + tilt * depth) * (1 / moved_rad) + first_tap_of_centre;
    // Only corners that the next pass never reads can lie outside.
    const double first = lesser<double>(greater(0.0, wanted), moved_length - resampling_taps);
    const int cell = static_cast<int>(first);
    return {cell, static_cast<float>(2 * (first - cell) - 1)};
  }
  [[nodiscard]] UVFLOW_INLINE float* moved_line(std::size_t frame, int line) const {
    return moved + (frame * line_count + line) * moved_length;
  }
  [[nodiscard]] UVFLOW_INLINE float* placed_row(std::size_t frame, int element) const {
    return placed + (frame * placed_length + element) * line_count;
  }
  [[nodiscard]] std::size_t moved_count() const {
    return static_cast<std::size_t>(frame_count) * line_count * moved_length;
  }
  [[nodiscard]] std::size_t placed_count() const {
    return static_cast<std::size_t>(frame_count) * line_count * placed_length;
  }
};

// The transpose of `twin`, for prediction: it reads `placed`, and adds to `moved`.
struct Unresample {
  Resample twin;
};

}  // namespace uvflow
