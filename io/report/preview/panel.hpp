#pragma once

#include <optional>
#include <string>

#include "io/report/preview/canvas.hpp"
#include "io/report/preview/thumbnail.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow::preview {

// One polarisation: its label and figures, its picture, and a colour bar.
struct Panel {
  const Thumbnail& thumbnail;
  Size picture;  // on the canvas; no smaller than the thumbnail
  Pol pol;
  std::string unit;
  std::optional<Sky> sky;
};

Size panel_size(Size picture);
void draw_panel(Canvas& canvas, Point corner, const Panel& panel);

}  // namespace uvflow::preview
