#include "io/fits/header_scan.hpp"

#include <fitsio.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "io/fits/header_builder.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

std::string upper_case(std::string text) {
  for (char& letter : text) letter = std::toupper(static_cast<unsigned char>(letter));
  return text;
}

std::string unquoted(std::string value) {
  value.erase(value.find_last_not_of("' ") + 1);
  return value.erase(0, value.find_first_not_of("' "));
}

double number_in(std::string value) {
  std::replace(value.begin(), value.end(), 'D', 'E');
  return std::strtod(value.c_str(), nullptr);
}

}  // namespace

std::optional<HeaderScan> HeaderScan::at(const File& file, std::uint64_t offset,
                                         const std::function<void(std::uint64_t)>& fill_to) {
  HeaderScan scan;
  std::string block(fits_block_bytes, ' ');
  for (std::uint64_t start = offset;; start += fits_block_bytes) {
    if (start - offset >= max_header_cards * fits_card_bytes) {
      throw Error(fmt::format("a header is past the limit of {} cards", max_header_cards));
    }
    scan.data_offset_ = start + fits_block_bytes;
    fill_to(scan.data_offset_);
    if (scan.data_offset_ > file.size()) return std::nullopt;
    file.read(start, std::as_writable_bytes(std::span(block)));
    const bool may_start = block.starts_with("SIMPLE") || block.starts_with("XTENSION");
    if (start == offset && !may_start) return std::nullopt;
    if (scan.add_cards(block)) return scan;
  }
}

bool HeaderScan::add_cards(std::string_view block) {
  for (; !block.empty(); block.remove_prefix(fits_card_bytes)) {
    std::array<char, FLEN_CARD> card{}, key{}, value{};
    block.copy(card.data(), fits_card_bytes);
    int length = 0, status = 0;
    fits_get_keyname(card.data(), key.data(), &length, &status);
    if (std::string_view(key.data()) == "END") return true;
    fits_parse_value(card.data(), value.data(), nullptr, &status);
    fits_test_keyword(key.data(), &status);
    const std::size_t index = card_count_++;
    if (index < first_keys_.size() && status == 0 && value[0] != '\0')
      first_keys_.at(index) = key.data();
    if (value[0] != '\0') values_.emplace(upper_case(key.data()), unquoted(value.data()));
  }
  return false;
}

std::string HeaderScan::text(const std::string& key) const {
  const auto [first, end] = values_.equal_range(key);
  return first == end ? "" : first->second;
}

double HeaderScan::number_or(double fallback, const std::string& key) const {
  return values_.contains(key) ? number_in(text(key)) : fallback;
}

double HeaderScan::end_offset() const {
  constexpr int most_axes = 999;
  const double axes = number_or(0, "NAXIS");
  double values = axes > 0 ? 1 : 0;
  for (int axis = 1; axis <= axes && axis <= most_axes; ++axis) {
    const double length = number_or(0, fmt::format("NAXIS{}", axis));
    const bool marks_groups = axis == 1 && length == 0 && axes > 1 && text("GROUPS") == "T";
    if (!marks_groups) values *= length;
  }
  const double bytes = std::abs(number_or(8, "BITPIX")) / 8 * number_or(1, "GCOUNT") *
                       (number_or(0, "PCOUNT") + values);
  const double blocks = bytes > 0 ? std::ceil(bytes / fits_block_bytes) : 0;
  return static_cast<double>(data_offset_) + blocks * fits_block_bytes;
}

void HeaderScan::require_sound_tiling() const {
  if (!values_.contains("ZIMAGE")) return;
  // CFITSIO counts a tile's values, and the bytes of each kind of them, in an int.
  constexpr double most = 1 << 28;
  const bool is_rice = std::any_of(values_.begin(), values_.end(), [](const auto& card) {
    return card.first == "ZCMPTYPE" && upper_case(card.second).starts_with("RICE");
  });
  double tile_values = values_.contains("ZTILE1") ? 1 : number_or(1, "ZNAXIS1");
  // Every card is checked, since CFITSIO may take any of several that share a name.
  for (const auto& [key, value] : values_) {
    const bool is_count = key.starts_with("ZTILE") || key.starts_with("ZNAXIS") ||
                          (is_rice && (key == "ZVAL1" || key == "ZVAL2"));
    if (!is_count && key != "ZDITHER0") continue;
    const double number = number_in(value);
    if (!(number >= (is_count ? 1 : 0) && number <= most)) {
      throw Error(fmt::format("the compressed image's header is damaged: {} = {}", key, value));
    }
    if (key.starts_with("ZTILE")) tile_values *= number;
  }
  if (tile_values > most) {
    throw Error(
        fmt::format("tiles of {:g} values are past the limit of {:.0f}", tile_values, most));
  }
}

void limit_hdus(int number) {
  if (number > max_hdus)
    throw Error(fmt::format("the file is past the limit of {} HDUs", max_hdus));
}

}  // namespace uvflow
