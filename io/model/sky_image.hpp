// A FITS image of the sky, as models and masks are: its axes, and its planes in uvflow's order.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "io/fits/fits_reader.hpp"
#include "io/observation.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

// One of the first two axes. In uvflow's order, x runs west and y north.
struct SkyAxis {
  int length = 0;
  double pixel_rad = 0;  // zero if the header gives no coordinates
  double centre = 0;     // the reference pixel, counted from 0 in the file's order
  bool is_reversed = false;

  [[nodiscard]] bool has_whole_centre() const;
  // From the centre, in uvflow's order.
  [[nodiscard]] std::int64_t offset_of(int pixel) const;
  // The least length that holds every pixel with the centre at half of it, rounded down.
  [[nodiscard]] std::int64_t centred_length() const;
};

// The length that holds these offsets from its centre.
std::int64_t length_holding(std::int64_t lowest, std::int64_t highest);

class SkyImage {
 public:
  // Finds the first image, and leaves its HDU current. Throws Error for one that is rotated, in
  // another projection than SIN, or has other axes than FREQ and STOKES that are longer than 1.
  explicit SkyImage(FitsReader& fits);

  [[nodiscard]] std::size_t channel_count() const { return frequency_.length; }
  [[nodiscard]] std::size_t pol_count() const { return stokes_.length; }
  [[nodiscard]] std::size_t plane_count() const { return channel_count() * pol_count(); }

  // Calls `use` for each row, with its place among planes laid out [channel][polarisation] and its
  // offset from the centre. Values are in the file's order, and blanks are NaN.
  using RowUse = std::function<void(std::size_t plane, std::int64_t dy, std::span<const float>)>;
  void for_each_row(const RowUse& use) const;

  SkyAxis x, y;
  Observation observation;            // with a phase centre if the axes are RA and DEC
  std::vector<Pol> pols;              // empty without a STOKES axis
  std::vector<Interval> channels_hz;  // rising; empty unless there are several
  std::string unit;                   // BUNIT, as it is written

 private:
  struct PlaneAxis {
    std::size_t length = 1;
    std::size_t stride = 1;  // in planes
    bool is_reversed = false;
  };

  void read_plane_axes(std::span<const LONGLONG> lengths);
  void read_true_channels();

  FitsReader& fits_;
  int hdu_ = 1;
  PlaneAxis frequency_, stokes_;
};

// Throws Error, before anything is allocated, for planes that would not fit in memory.
void require_size_within_limits(double width, double height, double planes);

}  // namespace uvflow
