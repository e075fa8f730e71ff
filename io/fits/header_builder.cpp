#include "io/fits/header_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "io/fits/fits_reader.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~') {
      result += static_cast<char>(byte);
    } else {
      result += fmt::format("\\x{:02x}", byte);
    }
  }
  return result;
}

// The values of a card and of its CONTINUE cards. A doubled quote is never split between two.
std::vector<std::string> quoted_pieces(std::string_view text) {
  constexpr std::size_t max_piece = 66;
  std::vector<std::string> pieces(1);
  for (const char letter : printable(text)) {
    if (pieces.back().size() >= max_piece) {
      pieces.back() += '&';
      pieces.emplace_back();
    }
    pieces.back().append(letter == '\'' ? 2 : 1, letter);
  }
  for (std::string& piece : pieces) piece = fmt::format("'{:<8}'", piece);
  return pieces;
}

HeaderBuilder start_primary(std::span<const std::uint64_t> axes) {
  HeaderBuilder header;
  header.add("SIMPLE", true, "conforms to the FITS standard");
  header.add("BITPIX", FLOAT_IMG, "32-bit floating point");
  header.add("NAXIS", axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) header.add(fmt::format("NAXIS{}", i + 1), axes[i]);
  return header;
}

// A FITS file in memory, with an empty primary HDU.
class MemoryFits {
 public:
  MemoryFits() {
    int status = 0;
    fits_create_memfile(&handle_, &memory_, &size_, fits_block_bytes, std::realloc, &status);
    fits_create_img(handle_, BYTE_IMG, 0, nullptr, &status);
    check_fits(status, "make a table in memory");
  }
  MemoryFits(const MemoryFits&) = delete;
  MemoryFits& operator=(const MemoryFits&) = delete;
  ~MemoryFits() {
    int status = 0;
    fits_close_file(handle_, &status);
    std::free(memory_);
  }

  [[nodiscard]] fitsfile* handle() const { return handle_; }

  std::vector<std::byte> current_hdu_bytes() {
    LONGLONG start = 0, data_start = 0, end = 0;
    int status = 0;
    fits_flush_file(handle_, &status);
    fits_get_hduaddrll(handle_, &start, &data_start, &end, &status);
    check_fits(status, "finish a table");
    const auto* bytes = static_cast<const std::byte*>(memory_);
    return {bytes + start, bytes + end};
  }

 private:
  fitsfile* handle_ = nullptr;
  void* memory_ = nullptr;
  std::size_t size_ = 0;
};

// Appends one column, of whichever type, to the current table.
struct ColumnWriter {
  fitsfile* table;
  int number;
  std::size_t row_count;
  const TableColumn& column;

  void operator()(const std::vector<std::int32_t>& values) const { numbers(values, TINT, 'J'); }
  void operator()(const std::vector<float>& values) const { numbers(values, TFLOAT, 'E'); }
  void operator()(const std::vector<double>& values) const { numbers(values, TDOUBLE, 'D'); }
  void operator()(std::vector<std::string> values) const {
    std::size_t width = column.text_width;
    std::vector<char*> pointers;
    for (std::string& value : values) {
      value = printable(value);
      width = std::max(width, value.size());
      pointers.push_back(value.data());
    }
    write(fmt::format("{}A", width), TSTRING, pointers);
  }

  template <typename T>
  void numbers(const std::vector<T>& values, int type, char code) const {
    write(fmt::format("{}{}", row_count > 0 ? values.size() / row_count : 1, code), type, values);
  }

  // By value, because CFITSIO takes nothing as const.
  template <typename T>
  void write(std::string form, int type, std::vector<T> values) const {
    std::string name = column.name;
    int status = 0;
    fits_insert_col(table, number, name.data(), form.data(), &status);
    if (!column.unit.empty()) {
      const std::string key = fmt::format("TUNIT{}", number);
      fits_write_key_str(table, key.c_str(), column.unit.c_str(), nullptr, &status);
    }
    if (!values.empty()) {
      fits_write_col(table, type, number, 1, 1, values.size(), values.data(), &status);
    }
    check_fits(status, fmt::format("write the {} column", name));
  }
};

}  // namespace

HeaderBuilder HeaderBuilder::for_image(std::span<const std::uint64_t> axes) {
  HeaderBuilder header = start_primary(axes);
  header.add("EXTEND", true, "extensions may follow");
  return header;
}

HeaderBuilder HeaderBuilder::for_groups(std::span<const std::uint64_t> axes, int parameter_count,
                                        std::uint64_t group_count) {
  std::vector<std::uint64_t> all_axes{0};
  for (const std::uint64_t length : axes) all_axes.push_back(length);
  HeaderBuilder header = start_primary(all_axes);
  header.add("GROUPS", true, "random groups");
  header.add("PCOUNT", parameter_count);
  header.add("GCOUNT", group_count);
  header.add("EXTEND", true, "extensions may follow");
  return header;
}

void HeaderBuilder::add(std::string_view key, std::string_view text, std::string_view comment) {
  const std::vector<std::string> pieces = quoted_pieces(text);
  if (pieces.size() > 1 && !has_long_text_) {
    add_formatted("LONGSTRN", "'OGIP 1.0'", "text may go on in CONTINUE cards");
    has_long_text_ = true;
  }
  add_formatted(key, pieces.front(), comment);
  for (std::size_t i = 1; i < pieces.size(); ++i) append_card("CONTINUE  " + pieces[i]);
}

void HeaderBuilder::add(std::string_view key, double number, std::string_view comment) {
  if (!std::isfinite(number)) throw Error(fmt::format("cannot write {} = {}", key, number));
  std::string digits = fmt::format("{}", number);
  std::replace(digits.begin(), digits.end(), 'e', 'E');
  if (digits.find('.') == std::string::npos) {
    digits.insert(std::min(digits.find('E'), digits.size()), ".0");
  }
  add_formatted(key, digits, comment);
}

void HeaderBuilder::add_history(std::string_view text) {
  constexpr std::size_t width = 72;
  const std::string line = printable(text);
  for (std::size_t at = 0; at < line.size(); at += width) {
    append_card("HISTORY " + line.substr(at, width));
  }
}

std::vector<std::byte> HeaderBuilder::bytes(std::uint64_t reserved_bytes) const {
  const std::uint64_t needed = round_up(cards_.size() + fits_card_bytes, fits_block_bytes);
  if (reserved_bytes > 0 && needed > reserved_bytes) {
    throw Error("the FITS header outgrew the space reserved for it");
  }
  std::string header = cards_;
  // Data start in the block after END, so END must lie in the last one.
  if (reserved_bytes > needed) header.resize(reserved_bytes - fits_block_bytes, ' ');
  header += "END";
  header.resize(std::max(needed, reserved_bytes), ' ');
  const auto view = std::as_bytes(std::span(header));
  return {view.begin(), view.end()};
}

void HeaderBuilder::add_formatted(std::string_view key, std::string value,
                                  std::string_view comment) {
  std::array<char, FLEN_CARD> card{};
  int status = 0;
  fits_make_key(std::string(key).c_str(), value.data(), printable(comment).c_str(), card.data(),
                &status);
  if (status != 0) check_fits(status, fmt::format("write the {} card", key));
  append_card(card.data());
}

void HeaderBuilder::append_card(std::string_view card) {
  cards_ += card;
  cards_.append(fits_card_bytes - card.size(), ' ');
}

std::vector<std::byte> binary_table_bytes(const std::string& name, std::size_t row_count,
                                          std::span<const TableColumn> columns,
                                          const HeaderBuilder& extra_cards) {
  MemoryFits fits;
  int status = 0;
  fits_create_tbl(fits.handle(), BINARY_TBL, row_count, 0, nullptr, nullptr, nullptr, name.c_str(),
                  &status);
  const std::string& cards = extra_cards.cards();
  for (std::size_t at = 0; at < cards.size(); at += fits_card_bytes) {
    fits_write_record(fits.handle(), cards.substr(at, fits_card_bytes).c_str(), &status);
  }
  check_fits(status, fmt::format("start the {} table", name));
  int number = 0;
  for (const TableColumn& column : columns) {
    std::visit(ColumnWriter{fits.handle(), ++number, row_count, column}, column.values);
  }
  return fits.current_hdu_bytes();
}

}  // namespace uvflow
