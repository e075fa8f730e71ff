#include "pipeline/beam_fit.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <numbers>

namespace uvflow {
namespace {

constexpr double lobe_level = 0.5;
// A rise of more than this is the next lobe, not rounding.
constexpr double max_ripple = 1e-3;
// Stands in for a neighbour of the peak that is too low to have a useful logarithm.
constexpr double lowest_level = 1e-3;
// A wider lobe is sampled more coarsely, which bounds the work.
constexpr int max_samples_to_edge = 32;
// A beam longer than this many images was not measured but guessed from rounding errors.
constexpr double max_length_in_images = 10;

// The PSF as a fraction of its peak, at offsets from the peak. NaN outside the image.
class Psf {
 public:
  Psf(std::span<const float> pixels, ByteOrder order, const CubeShape& shape)
      : pixels_(pixels), order_(order), width_(shape.width), height_(shape.height) {}

  [[nodiscard]] bool has_peak() const { return peak_ > 0 && std::isfinite(peak_); }
  [[nodiscard]] double at(int x, int y) const { return stored(x, y) / peak_; }

  // How many steps of (dx, dy) from (x, y) stay within the lobe, never climbing.
  [[nodiscard]] int steps_down(int x, int y, int dx, int dy) const {
    double lowest = at(x, y);
    for (int steps = 0;; ++steps) {
      const double next = at(x + (steps + 1) * dx, y + (steps + 1) * dy);
      if (!(next >= lobe_level && next <= lowest + max_ripple)) return steps;
      lowest = std::min(lowest, next);
    }
  }

 private:
  [[nodiscard]] double stored(int x, int y) const {
    const int column = x + width_ / 2;
    const int row = y + height_ / 2;
    if (column < 0 || column >= width_ || row < 0 || row >= height_) return NAN;
    return reorder(pixels_[static_cast<std::size_t>(row) * width_ + column], order_);
  }

  std::span<const float> pixels_;
  ByteOrder order_;
  int width_;
  int height_;
  double peak_ = stored(0, 0);
};

// The Gaussian exp(-(xx x² + xy x y + yy y²)).
struct Exponent {
  double xx, xy, yy;
};

// Least squares on the logarithm, weighted so as to match least squares on the values.
class GaussianFit {
 public:
  void add(double x, double y, double value) {
    if (!std::isfinite(value)) return;
    const double level = std::max(value, lowest_level);
    const std::array<double, 4> terms{x * x, x * y, y * y, -std::log(level)};
    for (int row = 0; row < 3; ++row) {
      for (int i = 0; i < 4; ++i) equations_[row][i] += level * level * terms[row] * terms[i];
    }
  }

  // Gauss-Jordan elimination, which needs no pivoting on normal equations.
  [[nodiscard]] Exponent solve() const {
    auto rows = equations_;
    for (int pivot = 0; pivot < 3; ++pivot) {
      for (int row = 0; row < 3; ++row) {
        const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
        for (int i = 0; i < 4; ++i) rows[row][i] -= factor * rows[pivot][i];
      }
    }
    return {rows[0][3] / rows[0][0], rows[1][3] / rows[1][1], rows[2][3] / rows[2][2]};
  }

 private:
  std::array<std::array<double, 4>, 3> equations_{};
};

// Follows the lobe's crest from the peak's row northwards. A PSF is symmetric about its peak, so
// the southern half would add nothing.
void add_main_lobe(const Psf& psf, GaussianFit& fit) {
  const int dx = 1 + psf.steps_down(0, 0, 1, 0) / max_samples_to_edge;
  const int dy = 1 + psf.steps_down(0, 0, 0, 1) / max_samples_to_edge;
  int crest = 0;
  for (int y = 0;; y += dy) {
    const int first = y == 0 ? 0 : crest - dx * psf.steps_down(crest, y, -dx, 0);
    const int last = crest + dx * psf.steps_down(crest, y, dx, 0);
    for (int x = first; x <= last; x += dx) fit.add(x, y, psf.at(x, y));

    const double ceiling = psf.at(crest, y) + max_ripple;
    double highest = 0;
    for (int x = (y == 0 ? -last : first) - dx; x <= last + dx; x += dx) {
      if (const double value = psf.at(x, y + dy); value > highest) {
        highest = value;
        crest = x;
      }
    }
    if (highest < lobe_level || highest > ceiling) return;
  }
}

// A barely sampled lobe is the peak alone, or one line of pixels, so the peak's neighbours count
// however low they are.
void add_low_neighbours(const Psf& psf, GaussianFit& fit) {
  for (const auto& [x, y] : {std::pair{1, 0}, {1, 1}, {0, 1}, {-1, 1}}) {
    if (psf.at(x, y) < lobe_level) fit.add(x, y, psf.at(x, y));
  }
}

std::optional<Beam> beam_of(const Exponent& in_pixels, const CubeShape& shape) {
  const double east_deg = -shape.pixel_x_rad * 180 / pi;
  const double north_deg = shape.pixel_y_rad * 180 / pi;
  const double ee = in_pixels.xx / (east_deg * east_deg);
  const double en = in_pixels.xy / (east_deg * north_deg);
  const double nn = in_pixels.yy / (north_deg * north_deg);
  const double spread = std::hypot(ee - nn, en);
  const auto full_width = [](double rate) { return 2 * std::sqrt(std::numbers::ln2 / rate); };
  const Beam beam{full_width((ee + nn - spread) / 2), full_width((ee + nn + spread) / 2),
                  std::atan2(-en, ee - nn) * 90 / pi};
  const double image_deg = std::max(-east_deg * shape.width, north_deg * shape.height);
  if (!(beam.major_deg < max_length_in_images * image_deg && beam.minor_deg > 0)) return {};
  return beam;
}

}  // namespace

std::optional<Beam> fit_beam(std::span<const float> psf, ByteOrder order, const CubeShape& shape) {
  const Psf plane(psf, order, shape);
  if (!plane.has_peak()) return std::nullopt;
  GaussianFit fit;
  add_main_lobe(plane, fit);
  add_low_neighbours(plane, fit);
  return beam_of(fit.solve(), shape);
}

bool same_beam(const Beam& a, const Beam& b) {
  constexpr double tolerance = 1e-3;
  const auto elongation = [](const Beam& beam) {
    return (beam.major_deg - beam.minor_deg) * std::polar(1.0, beam.angle_deg * pi / 90);
  };
  return std::abs(a.minor_deg - b.minor_deg) <= tolerance * a.minor_deg &&
         std::abs(elongation(a) - elongation(b)) <= tolerance * a.major_deg;
}

}  // namespace uvflow
