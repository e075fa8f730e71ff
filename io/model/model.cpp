#include "io/model/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <map>
#include <utility>

#include "io/model/centres.hpp"
#include "io/model/components.hpp"
#include "io/model/sky_image.hpp"
#include "kernels/error.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

// Empty unless the unit is a flux in each pixel.
std::optional<double> janskys_in(std::string unit) {
  // Only the case of the prefix tells mJy from MJy.
  const std::map<char, double> prefixes{{'m', 1e-3}, {'u', 1e-6}};
  const auto prefix = prefixes.find(unit.c_str()[0]);
  if (prefix != prefixes.end()) unit.erase(0, 1);
  std::erase_if(unit, [](char c) { return c == ' ' || c == '.' || c == '^' || c == '*'; });
  for (char& letter : unit) letter = std::toupper(static_cast<unsigned char>(letter));
  for (const char* known : {"JY", "JY/PIXEL", "JY/PIX", "JYPIXEL-1", "JYPIX-1"}) {
    if (unit == known) return prefix == prefixes.end() ? 1 : prefix->second;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_unit(const std::string& unit) {
  if (strcasestr(unit.c_str(), "beam") != nullptr) {
    throw Error(fmt::format(
        "this is a restored or dirty image ({}) with no AIPS CC table: give the model, in Jy/pixel",
        unit));
  }
  throw Error(unit.empty() ? "BUNIT is missing, but a model must be in Jy/pixel"
                           : fmt::format("BUNIT is '{}', but a model must be in Jy/pixel", unit));
}

// Fills a model's planes by offsets from the centre.
class Canvas {
 public:
  // A side that must grow is made even.
  Canvas(ModelFile& model, const SkyImage& image, std::int64_t width, std::int64_t height)
      : model_(model) {
    width = width > image.x.length ? round_up<std::int64_t>(width, 2) : image.x.length;
    height = height > image.y.length ? round_up<std::int64_t>(height, 2) : image.y.length;
    require_size_within_limits(width, height, image.plane_count());
    model.width = static_cast<int>(width);
    model.height = static_cast<int>(height);
    model.pixels_jy.resize(image.plane_count() * width * height);
  }

  [[nodiscard]] bool is_on_sky(std::int64_t dx, std::int64_t dy) const {
    const double l = dx * model_.pixel_x_rad, m = dy * model_.pixel_y_rad;
    return l * l + m * m < 1;
  }

  void add(std::size_t plane, std::int64_t dx, std::int64_t dy, double flux_jy) {
    if (is_on_sky(dx, dy)) {
      const std::size_t row = plane * model_.height + model_.height / 2 + dy;
      model_.pixels_jy[row * model_.width + model_.width / 2 + dx] += static_cast<float>(flux_jy);
    } else if (std::isfinite(flux_jy) && !std::exchange(has_noted_horizon_, true)) {
      model_.notes.emplace_back("the model's flux past the horizon is left out");
    }
  }

 private:
  ModelFile& model_;
  bool has_noted_horizon_ = false;
};

void draw_components(const uvfits::Table& table, const SkyImage& image, ModelFile& model) {
  const std::vector<Component> components =
      read_components(table, image.x.pixel_rad, image.y.pixel_rad);
  std::int64_t width = 0, height = 0;
  for (const auto& [dx, dy, flux_jy] : components) {
    width = std::max(width, length_holding(dx, dx));
    height = std::max(height, length_holding(dy, dy));
  }
  Canvas canvas(model, image, width, height);
  for (const auto& [dx, dy, flux_jy] : components) canvas.add(0, dx, dy, flux_jy);
}

void draw_pixels(const SkyImage& image, double unit_jy, ModelFile& model) {
  if (!image.x.has_whole_centre() || !image.y.has_whole_centre()) {
    throw Error(fmt::format("CRPIX puts the phase centre between pixels, at ({}, {})",
                            image.x.centre + 1, image.y.centre + 1));
  }
  Canvas canvas(model, image, image.x.centred_length(), image.y.centred_length());
  image.for_each_row([&](std::size_t plane, std::int64_t dy, std::span<const float> row) {
    for (int i = 0; i < image.x.length; ++i) {
      if (row[i] == 0) continue;
      const std::int64_t dx = image.x.offset_of(i);
      if (!is_finite(row[i]) && canvas.is_on_sky(dx, dy)) {
        throw Error("the model has pixels on the sky that are blank or not finite: set them to 0");
      }
      canvas.add(plane, dx, dy, row[i] * unit_jy);
    }
  });
}

ModelFile empty_model_like(const SkyImage& image) {
  if (!image.observation.phase_centre) {
    throw Error("the model has no RA---SIN and DEC--SIN axes, so its place on the sky is unknown");
  }
  ModelFile model{.pixel_x_rad = image.x.pixel_rad,
                  .pixel_y_rad = image.y.pixel_rad,
                  .observation = image.observation,
                  .pols = image.pols.empty() ? std::vector{Pol::I} : image.pols,
                  .channels_hz = image.channels_hz};
  for (const Pol pol : model.pols) {
    if (formable_polarisations({&pol, 1}).empty()) {
      throw Error(fmt::format("a real image cannot model the cross hand {}: give Stokes parameters",
                              name_of(pol)));
    }
  }
  return model;
}

}  // namespace

ModelFile read_model(const std::filesystem::path& path) {
  FitsReader fits(open_input(path));
  const SkyImage image(fits);
  ModelFile model = empty_model_like(image);
  const std::optional<double> unit_jy = janskys_in(image.unit);
  const std::vector<uvfits::Extension> tables = uvfits::Extensions(fits).named("AIPS CC");
  if (!tables.empty() && image.plane_count() == 1) {
    const uvfits::Table table(fits, tables.back());
    draw_components(table, image, model);
    model.notes.push_back(fmt::format("the model is the {} components of AIPS CC table {}",
                                      table.row_count(), tables.back().version));
  } else if (unit_jy) {
    draw_pixels(image, *unit_jy, model);
  } else if (tables.empty()) {
    refuse_unit(image.unit);
  } else {
    throw Error("the AIPS CC tables of a cube are not supported: give one plane, or Jy/pixel");
  }
  return model;
}

void require_model_of(const Observation& field, const ModelFile& model) {
  require_aligned("the model", model.observation, field,
                  0.01 * std::min(model.pixel_x_rad, model.pixel_y_rad));
}

}  // namespace uvflow
