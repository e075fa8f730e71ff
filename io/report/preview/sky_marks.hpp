#pragma once

#include "io/report/preview/canvas.hpp"

namespace uvflow::preview {

// Draws a compass, a scale bar and the beam, if there is one, in the corners of a frame whose
// picture has north up and east left, and is `picture_width` canvas pixels wide.
void draw_sky_marks(Canvas& canvas, Point corner, Size frame, const Sky& sky, int picture_width);

}  // namespace uvflow::preview
