#include "io/planes/axis_cards.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <map>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

[[noreturn]] void refuse_rotation(const std::string& key, double value) {
  throw Error(fmt::format("{} = {} rotates or mixes the axes, which is not supported", key, value));
}

// Writers leave cos 90° and the like where they mean zero.
bool is_negligible(double value, double beside) { return std::abs(value) <= 1e-9 * beside; }

struct Element {
  std::string key;
  int row = 0;
  int column = 0;
  double value = 0;
};

// PC1_2, PC01_02 and the older PC001002 all name the same element.
std::optional<Element> element_named(const std::string& key) {
  for (const char* pattern : {"%*2c%2d_%2d%n", "%*2c%3d%3d%n"}) {
    Element element{key};
    int length = 0;
    if (std::sscanf(key.c_str(), pattern, &element.row, &element.column, &length) == 2 &&
        length == std::ssize(key)) {
      return element;
    }
  }
  return std::nullopt;
}

// One pass over the header, which is far quicker than asking for each possible element.
std::vector<Element> read_matrix_elements(const FitsReader& fits) {
  int card_count = 0, status = 0;
  fits_get_hdrspace(fits.handle(), &card_count, nullptr, &status);
  std::vector<Element> elements;
  for (int i = 1; i <= card_count && status == 0; ++i) {
    std::array<char, FLEN_CARD> card{};
    fits_read_record(fits.handle(), i, card.data(), &status);
    const std::string_view text = card.data();
    if (!text.starts_with("PC") && !text.starts_with("CD")) continue;
    if (auto element = element_named(std::string(text.substr(0, text.find_first_of(" ="))))) {
      element->value = fits.number(element->key).value_or(0);
      elements.push_back(*element);
    }
  }
  check_fits(status, "read the header");
  return elements;
}

// By axis number. Throws Error unless the matrix is diagonal.
std::map<int, double> diagonal_of(const std::vector<Element>& elements, std::string_view matrix) {
  std::map<int, double> diagonal;
  for (const Element& element : elements) {
    if (element.key.starts_with(matrix) && element.row == element.column) {
      diagonal[element.row] = element.value;
    }
  }
  for (const Element& element : elements) {
    if (!element.key.starts_with(matrix) || element.row == element.column) continue;
    const double beside = diagonal.contains(element.row) ? std::abs(diagonal[element.row]) : 1;
    if (!is_negligible(element.value, beside)) refuse_rotation(element.key, element.value);
  }
  return diagonal;
}

}  // namespace

std::vector<AxisCards> read_axis_cards(const FitsReader& fits, int axis_count) {
  const std::vector<Element> elements = read_matrix_elements(fits);
  const std::map<int, double> pc = diagonal_of(elements, "PC");
  const std::map<int, double> cd = diagonal_of(elements, "CD");
  std::vector<AxisCards> axes;
  for (int number = 1; number <= axis_count; ++number) {
    const auto key = [&](const char* root) { return root + std::to_string(number); };
    const double rotation_deg = fits.number(key("CROTA")).value_or(0);
    if (!is_negligible(rotation_deg, 1)) refuse_rotation(key("CROTA"), rotation_deg);
    AxisCards axis{number, fits.number(key("CRVAL")), fits.number(key("CRPIX")),
                   fits.number(key("CDELT")), fits.keyword(key("CUNIT"))};
    // The order of precedence is WCSLIB's.
    if (pc.contains(number)) {
      axis.step = axis.step.value_or(1) * pc.at(number);
    } else if (cd.contains(number)) {
      axis.step = cd.at(number);
    }
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace uvflow
