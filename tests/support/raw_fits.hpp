// FITS put together by hand, so that tests can make what a library would refuse to.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace uvflow::test {

inline std::string padded_to_block(std::string bytes, char filler = '\0') {
  bytes.resize((bytes.size() + 2879) / 2880 * 2880, filler);
  return bytes;
}

// One number, big-endian.
inline std::string stored_as(int bitpix, double value) {
  auto bits = static_cast<std::uint64_t>(bitpix > 0 ? std::llround(value) : 0);
  if (bitpix == -32) bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (bitpix == -64) bits = std::bit_cast<std::uint64_t>(value);
  std::string bytes;
  for (int shift = std::abs(bitpix) - 8; shift >= 0; shift -= 8) {
    bytes += static_cast<char>(bits >> shift);
  }
  return bytes;
}

class RawHeader {
 public:
  // Adds the card, or changes it where it stands. One with an empty value is left out.
  void set(const std::string& key, const std::string& value) {
    const auto found = std::find_if(cards_.begin(), cards_.end(),
                                    [&](const auto& card) { return card.first == key; });
    (found == cards_.end() ? cards_.emplace_back() : *found) = {key, value};
  }
  void number(const std::string& key, double value) { set(key, fmt::format("{:.17G}", value)); }
  void text(const std::string& key, const std::string& value) {
    set(key, fmt::format("'{:<8}'", value));
  }

  [[nodiscard]] std::string bytes() const {
    std::string header;
    for (const auto& [key, value] : cards_) {
      if (value.empty()) continue;
      const std::string aligned = value.front() == '\'' ? value : fmt::format("{:>20}", value);
      header += fmt::format("{:<8}= {:<70}", key, aligned);
    }
    return padded_to_block(header + "END", ' ');
  }

 private:
  std::vector<std::pair<std::string, std::string>> cards_;
};

// A binary table, filled row by row. The first row's cells define the columns.
class RawTable {
 public:
  RawTable(const std::string& kind, const std::string& name, int version = 1) {
    header.text("XTENSION", kind);
    for (const char* key : {"BITPIX", "NAXIS", "NAXIS1", "NAXIS2", "PCOUNT", "GCOUNT", "TFIELDS"}) {
      header.number(key, 0);
    }
    header.number("BITPIX", 8);
    header.number("NAXIS", 2);
    header.number("GCOUNT", 1);
    header.text("EXTNAME", name);
    header.number("EXTVER", version);
  }

  void cell(const std::string& column, const std::string& form, const std::string& bytes) {
    data_ += bytes;
    if (row_count_ > 0) return;
    header.number("TFIELDS", ++column_count_);
    header.number("NAXIS1", static_cast<double>(data_.size()));
    header.text(fmt::format("TTYPE{}", column_count_), column);
    header.text(fmt::format("TFORM{}", column_count_), form);
  }

  template <typename Values = std::vector<double>>
  void numbers(const std::string& column, int bitpix, const Values& values) {
    std::string bytes;
    for (const double value : values) bytes += stored_as(bitpix, value);
    const char code = bitpix == 16 ? 'I' : bitpix == 32 ? 'J' : bitpix == -32 ? 'E' : 'D';
    cell(column, fmt::format("{}{}", values.size(), code), bytes);
  }

  void end_row() { header.number("NAXIS2", ++row_count_); }

  [[nodiscard]] std::string bytes() const { return header.bytes() + padded_to_block(data_); }

  RawHeader header;

 private:
  std::string data_;
  int row_count_ = 0;
  int column_count_ = 0;
};

}  // namespace uvflow::test
