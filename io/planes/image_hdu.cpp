#include "io/planes/image_hdu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/error.hpp"
#include "pipeline/plane_input.hpp"

namespace uvflow {
namespace {

// With the largest planes of the widest cells, a cube's size in bytes still fits 63 bits.
constexpr double max_planes = 1e8;

// Empty unless the current HDU is an image, tile-compressed or not, that has pixels.
std::vector<ImageAxis> read_image_axes(const FitsReader& fits) {
  int type = 0, count = 0, status = 0;
  std::array<LONGLONG, max_axes> lengths{};
  fits_get_hdu_type(fits.handle(), &type, &status);
  if (type == IMAGE_HDU) {
    fits_get_img_paramll(fits.handle(), max_axes, nullptr, &count, lengths.data(), &status);
  }
  check_fits(status, "read the image's size");
  if (count > max_axes) {
    throw Error(fmt::format("the image has {} axes, and the limit is {}", count, max_axes));
  }
  std::vector<ImageAxis> axes;
  for (int i = 0; i < count; ++i) {
    if (lengths.at(i) <= 0) return {};
    axes.push_back({lengths.at(i), fits.keyword(fmt::format("CTYPE{}", i + 1))});
  }
  return axes;
}

std::optional<PlaneForm> form_of(const std::vector<ImageAxis>& axes) {
  if (axes.size() >= 2 && axes[0].type == "U---WAV" && axes[1].type == "V---WAV") {
    return PlaneForm::wsclean;
  }
  if (axes.size() < 3 || (axes[0].length != 2 && axes[0].length != 3)) return std::nullopt;
  if (axes[0].type != "COMPLEX" && !axes[0].type.empty()) return std::nullopt;
  if (axes[1].name() == "UU" && axes[2].name() == "VV") return PlaneForm::cube;
  if (axes[1].type.empty() && axes[2].type.empty()) return PlaneForm::bare;
  return std::nullopt;
}

bool is_sky_axis(const ImageAxis& axis) {
  constexpr std::array names{"RA", "DEC", "GLON", "GLAT", "ELON", "ELAT", "XOFFSET", "YOFFSET"};
  return axis.length > 1 && std::find(names.begin(), names.end(), axis.name()) != names.end();
}

std::string why_not_planes(const std::vector<ImageAxis>& axes) {
  std::vector<std::string> described;
  described.reserve(axes.size());
  for (const ImageAxis& axis : axes) {
    described.push_back(
        fmt::format("{}{}{}", axis.type, axis.type.empty() ? "" : " ", axis.length));
  }
  const std::string shape = fmt::format("{}", fmt::join(described, " x "));
  if (std::any_of(axes.begin(), axes.end(), is_sky_axis)) {
    return fmt::format("this is already a sky image ({}), not uv planes or visibilities", shape);
  }
  return fmt::format(
      "wrong shape for uv planes: the axes are {}, but must start with COMPLEX (of length 2 or 3), "
      "UU and VV, which in NumPy is (..., v, u, 2)",
      shape);
}

void require_within_limits(const ImageHdu& hdu) {
  const std::int64_t width = hdu.axes[hdu.u_axis()].length;
  const std::int64_t height = hdu.axes[hdu.u_axis() + 1].length;
  if (std::max(width, height) > max_image_side) {
    throw Error(fmt::format("planes of {} x {} cells are past the limit of {} a side", width,
                            height, max_image_side));
  }
  double planes = 1;
  for (std::size_t i = hdu.first_outer_axis(); i < hdu.axes.size(); ++i) {
    planes *= static_cast<double>(hdu.axes[i].length);
  }
  if (planes > max_planes) {
    throw Error(fmt::format("{:g} planes are past the limit of {:.0f}", planes, max_planes));
  }
}

// Beside planes that have cards, a bare array is taken for something else, such as a mask.
ImageHdu choose(std::vector<ImageHdu> candidates) {
  const auto is_bare = [](const ImageHdu& hdu) { return hdu.form == PlaneForm::bare; };
  if (!std::all_of(candidates.begin(), candidates.end(), is_bare)) {
    std::erase_if(candidates, is_bare);
  }
  if (candidates.size() > 1) {
    throw Error(fmt::format("HDUs {} and {} both hold uv planes: save each in a file of its own",
                            candidates[0].number, candidates[1].number));
  }
  return candidates.front();
}

}  // namespace

ImageHdu find_planes_hdu(FitsReader& fits) {
  std::vector<ImageHdu> candidates;
  std::vector<ImageAxis> other_image;
  bool has_table = false;
  for (int number = 1; fits.move_to(number); ++number) {
    std::vector<ImageAxis> axes = read_image_axes(fits);
    if (const auto form = form_of(axes)) {
      candidates.push_back({number, *form, std::move(axes)});
    } else if (axes.empty()) {
      has_table = has_table || fits.integer("TFIELDS").has_value();
    } else if (other_image.empty()) {
      other_image = std::move(axes);
    }
  }
  if (candidates.empty()) {
    if (!other_image.empty()) throw Error(why_not_planes(other_image));
    throw Error(has_table ? "the file holds only tables, and neither uv planes nor visibilities"
                          : "the file holds a header but no data: it may be truncated");
  }
  ImageHdu hdu = choose(std::move(candidates));
  require_within_limits(hdu);
  fits.move_to(hdu.number);
  return hdu;
}

}  // namespace uvflow
