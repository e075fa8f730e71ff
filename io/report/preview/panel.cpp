#include "io/report/preview/panel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/report/preview/sky_marks.hpp"
#include "io/report/preview/stretch.hpp"

namespace uvflow::preview {
namespace {

constexpr int gap = 8;
constexpr int bar_height = 14;
constexpr int tick_height = 5;

// A thin picture is centred in a frame that has room for the labels and marks.
Size frame_size(Size picture) {
  return {std::max(picture.width, 512), std::max(picture.height, 128)};
}

bool is_signed(Pol pol) { return pol == Pol::Q || pol == Pol::U || pol == Pol::V; }
ColourMap colour_map(Pol pol) {
  return is_signed(pol) ? ColourMap::diverging : ColourMap::cubehelix;
}

std::string label_of(Pol pol) {
  if (pol == Pol::none) return "";
  return fmt::format("{}{}", pol > Pol::none ? "Stokes " : "", name_of(pol));
}

std::string figures_of(const Thumbnail& plane) {
  if (std::isnan(plane.least)) return "no data";
  if (plane.least == plane.greatest) return fmt::format("constant {:g}", plane.least);
  const double peak = plane.greatest >= -plane.least ? plane.greatest : plane.least;
  return fmt::format("peak {:.4g}   rms {:.3g}", peak, plane.noise);
}

void draw_picture(Canvas& canvas, Point corner, const Panel& panel, const Stretch& stretch) {
  const Size cells = panel.thumbnail.size;
  const Sky sky = panel.sky.value_or(Sky{});
  const auto edge = [&](int x, int y) {
    return Point{corner.x + x * panel.picture.width / cells.width,
                 corner.y + y * panel.picture.height / cells.height};
  };
  for (int y = 0; y < cells.height; ++y) {
    const int row = sky.south_is_first ? cells.height - 1 - y : y;
    for (int x = 0; x < cells.width; ++x) {
      const int column = sky.east_is_first ? x : cells.width - 1 - x;
      const float value = panel.thumbnail.cells[row * cells.width + column];
      const Point from = edge(x, y);
      const Point to = edge(x + 1, y + 1);
      canvas.fill(from, {to.x - from.x, to.y - from.y},
                  ink_at(colour_map(panel.pol), stretch.position_of(value)));
    }
  }
}

// A round value from each part of the bar. Zero comes first, so that it is never crowded out.
std::vector<double> tick_values(const Stretch& stretch, int width) {
  const int parts = width / 72 | 1;  // odd, so that a symmetric bar has zero within a part
  std::vector<double> values;
  values.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    values.push_back(roundest_between(stretch.value_at(1.0 * part / parts),
                                      stretch.value_at((part + 1.0) / parts)));
  }
  std::stable_sort(values.begin(), values.end(),
                   [](double a, double b) { return std::abs(a) < std::abs(b); });
  return values;
}

void draw_ticks(Canvas& canvas, Point corner, int width, const Stretch& stretch) {
  std::vector<std::pair<int, int>> taken;  // the ends of the labels written so far
  for (const double value : tick_values(stretch, width)) {
    const auto x = static_cast<int>(std::lround(stretch.position_of(value) * (width - 2)));
    const std::string label = fmt::format("{:g}", value);
    const int left = std::clamp(x + 2 - text_width(label) / 2, 0, width - text_width(label));
    const int right = left + text_width(label);
    const auto collides = [&](const auto& other) {
      return left < other.second + 2 * gap && other.first < right + 2 * gap;
    };
    if (std::any_of(taken.begin(), taken.end(), collides)) continue;
    taken.emplace_back(left, right);
    canvas.fill({corner.x + x, corner.y}, {2, tick_height}, Ink::quiet);
    canvas.write({corner.x + left, corner.y + tick_height + 4}, label, Ink::quiet);
  }
}

void draw_colour_bar(Canvas& canvas, Point corner, int room, const Panel& panel,
                     const Stretch& stretch) {
  const std::string unit = shortened(panel.unit, room / 3);
  const int width = unit.empty() ? room : room - text_width(unit) - gap;
  for (int x = 0; x < width; ++x) {
    canvas.fill({corner.x + x, corner.y}, {1, bar_height},
                ink_at(colour_map(panel.pol), x / (width - 1.0)));
  }
  canvas.write({corner.x + width + gap + 2, corner.y}, unit, Ink::quiet);
  draw_ticks(canvas, {corner.x, corner.y + bar_height}, width, stretch);
}

}  // namespace

Size panel_size(Size picture) {
  const Size frame = frame_size(picture);
  return {frame.width, frame.height + gap + bar_height + 2 * Canvas::line_height};
}

void draw_panel(Canvas& canvas, Point corner, const Panel& panel) {
  const Size frame = frame_size(panel.picture);
  const std::string figures = figures_of(panel.thumbnail);
  canvas.write(corner, label_of(panel.pol), Ink::bright);
  canvas.write({corner.x + frame.width - text_width(figures), corner.y}, figures, Ink::quiet);

  const Point frame_corner{corner.x, corner.y + Canvas::line_height};
  const Point picture_corner{frame_corner.x + (frame.width - panel.picture.width) / 2,
                             frame_corner.y + (frame.height - panel.picture.height) / 2};
  if (std::isnan(panel.thumbnail.least)) {
    canvas.fill(picture_corner, panel.picture, Ink::blank);
    return;
  }
  const Stretch stretch(panel.thumbnail, is_signed(panel.pol));
  draw_picture(canvas, picture_corner, panel, stretch);
  if (panel.sky) draw_sky_marks(canvas, frame_corner, frame, *panel.sky, panel.picture.width);
  draw_colour_bar(canvas, {corner.x, frame_corner.y + frame.height + gap}, frame.width, panel,
                  stretch);
}

}  // namespace uvflow::preview
