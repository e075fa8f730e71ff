// FITS headers and tables as bytes in memory, for files whose data are written without CFITSIO.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace uvflow {

// Headers and data are each padded to a whole number of blocks.
inline constexpr std::uint64_t fits_block_bytes = 2880;
inline constexpr std::size_t fits_card_bytes = 80;

// A list of cards. Text may be of any length, and bytes that FITS forbids are written as \xNN.
class HeaderBuilder {
 public:
  // Primary headers for float32 data. Axes run fastest first, and leave out the groups' NAXIS1 = 0.
  static HeaderBuilder for_image(std::span<const std::uint64_t> axes);
  static HeaderBuilder for_groups(std::span<const std::uint64_t> axes, int parameter_count,
                                  std::uint64_t group_count);

  void add(std::string_view key, std::string_view text, std::string_view comment = {});
  // Reads back as the very same number. Throws Error unless it is finite.
  void add(std::string_view key, double number, std::string_view comment = {});
  template <std::integral Integer>
  void add(std::string_view key, Integer value, std::string_view comment = {}) {
    if constexpr (std::same_as<Integer, bool>) {
      add_formatted(key, value ? "T" : "F", comment);
    } else {
      add_formatted(key, std::to_string(value), comment);
    }
  }
  void add_history(std::string_view text);

  // 80 characters each, without END.
  [[nodiscard]] const std::string& cards() const { return cards_; }

  // The whole header. If `reserved_bytes` is given, in whole blocks, blank cards pad it to that.
  [[nodiscard]] std::vector<std::byte> bytes(std::uint64_t reserved_bytes = 0) const;

 private:
  void add_formatted(std::string_view key, std::string value, std::string_view comment);
  void append_card(std::string_view card);

  std::string cards_;
  bool has_long_text_ = false;
};

struct TableColumn {
  std::string name;
  // Row after row. A numeric column has values / rows elements in each, which may be none.
  std::variant<std::vector<std::int32_t>, std::vector<float>, std::vector<double>,
               std::vector<std::string>>
      values;
  std::string unit;
  std::size_t text_width = 1;  // grows to hold the longest text
};

// A whole extension, header and data, in whole blocks.
std::vector<std::byte> binary_table_bytes(const std::string& name, std::size_t row_count,
                                          std::span<const TableColumn> columns,
                                          const HeaderBuilder& extra_cards = {});

}  // namespace uvflow
