// Direct Fourier sums in double precision, written from the definitions. They share no maths with
// the product.
#pragma once

#include <complex>
#include <map>
#include <span>
#include <vector>

namespace uvflow::test {

using Value = std::complex<double>;

// One term of the sum, with coordinates in wavelengths.
struct Term {
  double u = 0, v = 0, w = 0;
  Value value;
  double weight = 1;
};

struct Grid {
  int width = 0, height = 0;
  double pixel_x_rad = 0, pixel_y_rad = 0;
  bool has_horizon = true;
};

// Re Σ weight × value × exp(-2πi (u l + v m + w (n - 1))), or NaN past the horizon.
double direct_sum(std::span<const Term> terms, const Grid& grid, int x, int y);

// Of `image` against the sum divided by `total`, over every pixel of a small image and a seeded
// sample of a large one, corners included. Infinite unless the two are NaN at the same pixels.
double relative_error(std::span<const float> image, std::span<const Term> terms, const Grid& grid,
                      double total = 1, int max_pixels = 400);

double total_weight(std::span<const Term> terms);

// By FITS STOKES code: the factor of each correlation in a polarisation.
std::map<int, Value> mixture_of(int code, const std::vector<int>& correlations);

// Uniform weighting, or Briggs if a robustness is given.
void weigh_by_density(std::vector<Term>& terms, const Grid& grid, const double* robustness);

}  // namespace uvflow::test
