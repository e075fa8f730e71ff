#include "io/report/preview.hpp"

#include <algorithm>

#include "io/report/preview/image_cube.hpp"
#include "io/report/preview/panel.hpp"

namespace uvflow {
namespace {

using namespace preview;

constexpr int margin = 24;
constexpr int heading_height = margin + 2 * Canvas::line_height + 12;

struct Frame {
  std::size_t index = 0;
  std::vector<Thumbnail> thumbnails;  // one a polarisation

  [[nodiscard]] bool has_data() const {
    return std::any_of(thumbnails.begin(), thumbnails.end(), [](const Thumbnail& thumbnail) {
      return thumbnail.least < 0 || thumbnail.greatest > 0;
    });
  }
};

Frame read_frame(const ImageCube& cube, std::size_t index, Size limit) {
  Frame frame{index};
  for (std::size_t pol = 0; pol < cube.pols().size(); ++pol) {
    frame.thumbnails.push_back(
        make_thumbnail(cube.size(), limit,
                       [&](int y, std::span<float> rows) { cube.read_rows(index, pol, y, rows); }));
  }
  return frame;
}

// The frame with data that is nearest the middle, or the middle one if all are blank.
Frame choose_frame(const ImageCube& cube, Size limit) {
  const std::size_t middle = cube.middle_frame();
  Frame first_choice = read_frame(cube, middle, limit);
  if (first_choice.has_data()) return first_choice;
  for (std::size_t distance = 1; distance < cube.frame_count(); ++distance) {
    // An index below zero wraps round, and so is skipped too.
    for (const std::size_t index : {middle - distance, middle + distance}) {
      if (index >= cube.frame_count()) continue;
      Frame frame = read_frame(cube, index, limit);
      if (frame.has_data()) return frame;
    }
  }
  return first_choice;
}

// The largest size within a square that has the image's proportions on the sky.
Size fit_picture(const ImageCube& cube, int side) {
  const double aspect = cube.pixel_aspect() * cube.size().width / cube.size().height;
  const auto part = [&](double share) {
    return static_cast<int>(std::clamp(side * share + 0.5, 1.0, 1.0 * side));
  };
  return {part(aspect), part(1 / aspect)};
}

}  // namespace

std::string render_preview(const std::filesystem::path& image_cube) {
  const ImageCube cube(image_cube);
  const auto count = static_cast<int>(cube.pols().size());
  const Size picture = fit_picture(cube, count == 1 ? 768 : 512);
  const Frame frame = choose_frame(cube, picture);

  const int columns = count == 4 ? 2 : count;
  const Size panel = panel_size(picture);
  const Size pitch{panel.width + margin, panel.height + margin};
  Canvas canvas({margin + columns * pitch.width, heading_height + count / columns * pitch.height});

  const std::string name = image_cube.filename().string();
  const std::string title = cube.object().empty() ? name : cube.object() + "  -  " + name;
  const int room = columns * pitch.width - margin;
  canvas.write({margin, margin - 4}, shortened(title, room), Ink::bright);
  canvas.write({margin, margin - 4 + Canvas::line_height},
               shortened(cube.describe_frame(frame.index), room), Ink::quiet);

  for (int i = 0; i < count; ++i) {
    const Point corner{margin + i % columns * pitch.width,
                       heading_height + i / columns * pitch.height};
    draw_panel(canvas, corner,
               {frame.thumbnails[i], picture, cube.pols()[i], cube.unit(), cube.sky()});
  }
  return canvas.png();
}

}  // namespace uvflow
