// CFITSIO inflates a gzipped tile that has no end for ever, taking all of the memory as it goes.
#pragma once

#include <span>
#include <vector>

#include "io/fits/fits_reader.hpp"

namespace uvflow {

class TileCheck {
 public:
  // For the current HDU. It finds nothing to check unless that is an image with gzipped tiles.
  explicit TileCheck(const FitsReader& fits);

  // These throw Error unless the tiles end, and within their size. Pixels count from 1.
  void require_sound(const FitsReader& fits, std::span<const long> first_pixel,
                     std::span<const long> last_pixel) const;
  void require_all_sound(const FitsReader& fits) const;

 private:
  struct Axis {
    std::int64_t tile_length, tile_count;
  };

  [[nodiscard]] std::int64_t row_of(std::span<const long> pixel) const;
  void check_rows(const FitsReader& fits, std::int64_t first, std::int64_t last) const;

  std::vector<int> columns_;
  std::vector<Axis> axes_;
  double max_tile_bytes_ = sizeof(double);
};

}  // namespace uvflow
