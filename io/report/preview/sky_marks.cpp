#include "io/report/preview/sky_marks.hpp"

#include <algorithm>
#include <cmath>

#include "io/report/preview/stretch.hpp"
#include "io/report/units.hpp"

namespace uvflow::preview {
namespace {

constexpr int inset = 14;
constexpr int stroke = 2;

// Calls draw(anchor, ink) so that the mark gets a dark outline, and reads against any colour.
template <typename Draw>
void outlined(Point anchor, Draw draw) {
  for (const int dy : {-1, 0, 1}) {
    for (const int dx : {-1, 0, 1}) draw(Point{anchor.x + dx, anchor.y + dy}, Ink::shadow);
  }
  draw(anchor, Ink::bright);
}

void draw_compass(Canvas& canvas, Point top_right) {
  constexpr int arm = 32;
  constexpr int letter = 18;
  outlined({top_right.x - 6, top_right.y + letter + arm}, [&](Point hub, Ink ink) {
    canvas.fill({hub.x, hub.y - arm}, {stroke, arm + stroke}, ink);
    canvas.fill({hub.x - arm, hub.y}, {arm, stroke}, ink);
    canvas.write({hub.x - 4, hub.y - arm - letter}, "N", ink);
    canvas.write({hub.x - arm - letter + 3, hub.y - 6}, "E", ink);
  });
}

void draw_scale_bar(Canvas& canvas, Point bottom_right, int frame_width, double pixel_rad) {
  const double longest_rad = pixel_rad * frame_width / 4;
  const Unit unit = angle_unit_for(longest_rad / 2.5);
  const double length_rad =
      unit.size * roundest_between(longest_rad / 2.5 / unit.size, longest_rad / unit.size);
  const auto length = static_cast<int>(std::lround(length_rad / pixel_rad));
  const std::string label = format_angle(length_rad);
  const int half_width = std::max(length, text_width(label)) / 2;
  outlined({bottom_right.x - half_width, bottom_right.y - 3}, [&](Point middle, Ink ink) {
    canvas.fill({middle.x - length / 2, middle.y}, {length, 3}, ink);
    canvas.write({middle.x - text_width(label) / 2, middle.y - 22}, label, ink);
  });
}

void draw_beam(Canvas& canvas, Point bottom_left, const Beam& beam, double pixel_rad) {
  const double major = beam.major_rad / 2 / pixel_rad;
  const double minor = beam.minor_rad / 2 / pixel_rad;
  const auto reach = static_cast<int>(std::ceil(major));
  // The major axis turns from up towards the left.
  const double axis_x = -std::sin(beam.angle_rad);
  const double axis_y = -std::cos(beam.angle_rad);
  outlined({bottom_left.x + reach, bottom_left.y - reach}, [&](Point centre, Ink ink) {
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) {
        const double along = (x * axis_x + y * axis_y) / major;
        const double across = (x * axis_y - y * axis_x) / minor;
        if (along * along + across * across <= 1)
          canvas.fill({centre.x + x, centre.y + y}, {1, 1}, ink);
      }
    }
  });
}

}  // namespace

void draw_sky_marks(Canvas& canvas, Point corner, Size frame, const Sky& sky, int picture_width) {
  const double pixel_rad = sky.width_rad / picture_width;
  const int right = corner.x + frame.width - inset;
  const int bottom = corner.y + frame.height - inset;
  draw_compass(canvas, {right, corner.y + inset});
  draw_scale_bar(canvas, {right, bottom}, frame.width, pixel_rad);
  // A larger beam would hide the image.
  if (sky.beam && sky.beam->major_rad < pixel_rad * std::min(frame.width, frame.height) / 4) {
    draw_beam(canvas, {corner.x + inset, bottom}, *sky.beam, pixel_rad);
  }
}

}  // namespace uvflow::preview
