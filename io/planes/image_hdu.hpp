// Finds the HDU that holds a file's planes, or says what the file holds instead.
#pragma once

#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"

namespace uvflow {

inline constexpr int max_axes = 32;

enum class PlaneForm : std::uint8_t {
  cube,     // COMPLEX, UU, VV, ...
  bare,     // the same shape, with no cards for u and v
  wsclean,  // U---WAV, V---WAV, ...: real or imaginary values alone
};

struct ImageAxis {
  std::int64_t length = 0;
  std::string type;  // CTYPE, in upper case

  // The type without its suffix: UU for UU---SIN.
  [[nodiscard]] std::string_view name() const {
    return std::string_view(type).substr(0, type.find('-'));
  }
  bool operator==(const ImageAxis&) const = default;
};

struct ImageHdu {
  int number = 1;
  PlaneForm form = PlaneForm::cube;
  std::vector<ImageAxis> axes;  // fastest first

  // Indices into `axes`. v follows u, and the axes that count planes follow v.
  [[nodiscard]] std::size_t u_axis() const { return form == PlaneForm::wsclean ? 0 : 1; }
  [[nodiscard]] std::size_t first_outer_axis() const { return u_axis() + 2; }
};

// Leaves that HDU current. Its lengths are within the limits, so their product cannot overflow.
ImageHdu find_planes_hdu(FitsReader& fits);

}  // namespace uvflow
