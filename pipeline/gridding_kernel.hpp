// The kernels that samples are gridded with, and how far each can be trusted.
#pragma once

#include "kernels/gridding.hpp"
#include "kernels/reproject.hpp"

namespace uvflow {

inline constexpr double min_oversampling = 1.25;
inline constexpr double max_oversampling = 4;
inline constexpr double oversampling_step = 1.0 / 16;

// A Kaiser-Bessel window, shaped for a grid that is `oversampling` times as fine as the image
// needs.
class GriddingKernel {
 public:
  // The kernel for the largest tabulated oversampling that is no more than this one.
  static const GriddingKernel& get(int support, double oversampling);

  GriddingKernel(int support, double oversampling);

  struct Errors {
    double aliasing = 0;
    double rounding_gain = 0;
  };
  // Root mean squares over one axis of the image, and the values at its end.
  [[nodiscard]] const Errors& typical() const { return typical_; }
  [[nodiscard]] const Errors& at_edge() const { return at_edge_; }

  [[nodiscard]] const TapPolynomials& taps() const { return taps_; }
  [[nodiscard]] TaperCorrection correction(double oversampling) const;

 private:
  [[nodiscard]] double taper(double cycles_per_cell) const;
  [[nodiscard]] Errors errors_at(double cycles_per_cell) const;

  double beta_;
  double peak_;  // of the unnormalised taper
  Errors typical_, at_edge_;
  TapPolynomials taps_;
};

// Where the w phase turns little, it is interpolated between a few evenly spaced layers.
class WInterpolation {
 public:
  static constexpr int max_terms = 6;
  static const WInterpolation& get(int terms);

  explicit WInterpolation(int terms);

  // The worst error, where the phase differs by at most this from its value at the middle w.
  [[nodiscard]] double error(double phase_rad) const;
  // A layer's place in the range of w, from -1 to 1.
  [[nodiscard]] double node(int layer) const;
  [[nodiscard]] const TapPolynomials& taps() const { return taps_; }

 private:
  TapPolynomials taps_;
  double error_factor_ = 0;
};

// A windowed sinc, for an image that is `oversampling` times as fine as its finest fringe needs.
class Resampler {
 public:
  // The least oversampled with no more than this error, or null.
  static const Resampler* within(double error);

  explicit Resampler(double oversampling);

  [[nodiscard]] double oversampling() const { return oversampling_; }
  // For the worst fringe, as a root mean square over where pixels fall.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] const ResamplingTaps& taps() const { return taps_; }

 private:
  double oversampling_;
  double error_ = 0;
  ResamplingTaps taps_;
};

}  // namespace uvflow
