#include "io/report/preview/canvas.hpp"

#include <fmt/format.h>
#include <png.h>
#include <stb_easy_font.h>
#include <zlib.h>

#include <algorithm>
#include <bit>

#include "io/report/preview.hpp"
#include "kernels/error.hpp"

namespace uvflow::preview {
namespace {

constexpr int font_scale = 2;

// A stroke of a letter, as stb_easy_font writes it: a rectangle, clockwise from its top left.
struct Vertex {
  float x, y, z;
  stb_easy_font_color colour;
};
using Stroke = std::array<Vertex, 4>;
constexpr std::size_t max_strokes_per_letter = 16;

// The font indexes its tables by character, unchecked.
std::string in_font(std::string_view text) {
  std::string letters;
  for (const unsigned char byte : text) {
    const bool continues_character = std::countl_one(byte) == 1;
    if (!continues_character) letters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
  }
  return letters;
}

}  // namespace

Canvas::Canvas(Size size) : size_(size), pixels_(size.width * size.height, Ink::background) {}

void Canvas::fill(Point corner, Size size, Ink ink) {
  const int right = std::min(corner.x + size.width, size_.width);
  const int bottom = std::min(corner.y + size.height, size_.height);
  for (int y = std::max(corner.y, 0); y < bottom; ++y) {
    for (int x = std::max(corner.x, 0); x < right; ++x) pixels_[y * size_.width + x] = ink;
  }
}

void Canvas::write(Point corner, std::string_view text, Ink ink) {
  std::string letters = in_font(text);
  std::vector<Stroke> strokes(letters.size() * max_strokes_per_letter);
  strokes.resize(stb_easy_font_print(0, 0, letters.data(), nullptr, strokes.data(),
                                     strokes.size() * sizeof(Stroke)));
  const auto scaled = [](float length) { return static_cast<int>(length) * font_scale; };
  for (const Stroke& stroke : strokes) {
    const Vertex& first = stroke[0];
    const Vertex& opposite = stroke[2];
    fill({corner.x + scaled(first.x), corner.y + scaled(first.y)},
         {scaled(opposite.x - first.x), scaled(opposite.y - first.y)}, ink);
  }
}

std::string Canvas::png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = size_.width;
  image.height = size_.height;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.colormap_entries = palette().size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0,
                                palette().data()) == 0) {
    throw Error(fmt::format("cannot encode the preview: {}", std::string_view(image.message)));
  }
  // libpng's simple interface writes no text, so the chunk goes in by hand, after the header's.
  constexpr std::size_t header_end = 33;
  const auto word = [](std::uint32_t number) {
    std::string four(4, '\0');
    png_save_uint_32(reinterpret_cast<png_bytep>(four.data()), number);
    return four;
  };
  const auto crc =
      crc32(0, reinterpret_cast<const Bytef*>(preview_mark.data()), preview_mark.size());
  return bytes.substr(0, size).insert(
      header_end, word(preview_mark.size() - 4).append(preview_mark) + word(crc));
}

int text_width(std::string_view text) {
  return font_scale * stb_easy_font_width(in_font(text).data());
}

std::string shortened(std::string_view text, int width) {
  const std::string whole = in_font(text);
  std::string result = whole;
  // No letter is narrower than a pixel, which bounds the search.
  for (std::size_t kept = std::min<std::size_t>(whole.size(), width) / 2;
       kept > 0 && text_width(result) > width; --kept) {
    result = whole.substr(0, kept) + "..." + whole.substr(whole.size() - kept);
  }
  return result;
}

}  // namespace uvflow::preview
