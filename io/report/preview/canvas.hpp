#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/report/preview/geometry.hpp"
#include "io/report/preview/palette.hpp"

namespace uvflow::preview {

// A picture being drawn. Whatever falls outside it is clipped.
class Canvas {
 public:
  static constexpr int line_height = 26;

  explicit Canvas(Size size);

  void fill(Point corner, Size size, Ink ink);
  // The font has only ASCII, so any other character shows as '?'.
  void write(Point corner, std::string_view text, Ink ink);

  [[nodiscard]] std::string png() const;

 private:
  Size size_;
  std::vector<Ink> pixels_;
};

int text_width(std::string_view text);

// Cuts out the middle, if need be, since names differ most at their ends.
std::string shortened(std::string_view text, int width);

}  // namespace uvflow::preview
