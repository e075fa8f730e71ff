#pragma once

#include "tests/support/imaging.hpp"
#include "tests/support/oracle.hpp"

namespace uvflow::test {

// Rows of random samples, kept both as the pipeline takes them and as the oracle does.
struct RandomVisibilities {
  struct Header {
    double u_s, v_s, w_s, jd, antenna1, antenna2;
  };
  struct Sample {
    float re, im, weight;
  };

  int time_count = 4;
  int rows_per_time = 50;
  std::vector<double> frequencies_hz{1.0e9, 1.05e9, 1.1e9};
  std::vector<int> correlations{1};
  double max_uv = 400;  // wavelengths, at the highest frequency
  double max_w = 0;
  double flagged_fraction = 0;
  double w_per_u = 0, w_per_v = 0;  // the plane that w is scattered about

  std::vector<Header> headers;
  std::vector<Sample> samples;  // [row][channel][correlation]

  static double jd_of(int time) { return 2460000.5 + time / 1440.0; }

  RandomVisibilities& fill(std::uint64_t seed);
  // Replaces the values with a point source's. `flux` has one value for each correlation.
  void observe_point(double l, double m, const std::vector<Value>& flux);
  Sample& at(std::size_t row, std::size_t channel, std::size_t correlation = 0);
  [[nodiscard]] VisibilityInput input() const;

  using Selection = std::function<bool(int time, int channel)>;
  // The samples that make a plane, with their imaging weights.
  [[nodiscard]] std::vector<Term> terms(Pol pol, const Grid& grid, const ImageSettings& settings,
                                        const Selection& selected) const;
  // Of one frame, over its polarisations and products; infinite if the job failed.
  [[nodiscard]] double worst_error(const Images& images, const ImageSettings& settings,
                                   std::size_t frame = 0, const Selection& selected = {},
                                   int max_pixels = 400) const;
};

}  // namespace uvflow::test
