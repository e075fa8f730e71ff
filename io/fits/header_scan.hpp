// A header read without CFITSIO, which takes one of any length and trusts what it says.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "io/fits/file.hpp"

namespace uvflow {

// AIPS histories, the longest headers met, have tens of thousands of cards.
inline constexpr std::uint64_t max_header_cards = 360'000;
inline constexpr int max_hdus = 10'000;

class HeaderScan {
 public:
  // Empty unless a whole header starts at that offset. Throws Error for one past the limit.
  // `fill_to` is told how much of the file is about to be read.
  static std::optional<HeaderScan> at(
      const File& file, std::uint64_t offset,
      const std::function<void(std::uint64_t)>& fill_to = [](std::uint64_t /*size*/) {});

  // Without quotes; empty if there is no such card.
  [[nodiscard]] std::string text(const std::string& key) const;
  // Of one of the first eight cards; empty unless it has a sound value.
  [[nodiscard]] const std::string& key_at(std::size_t card) const { return first_keys_.at(card); }
  [[nodiscard]] double number_or(double fallback, const std::string& key) const;

  // Where the HDU claims to end, padding included. In floating point, which cannot overflow.
  [[nodiscard]] double end_offset() const;

  // Throws Error for cards of a tile-compressed image that CFITSIO would divide by or index with.
  void require_sound_tiling() const;

 private:
  // Returns whether the block ends the header.
  bool add_cards(std::string_view block);

  std::multimap<std::string, std::string> values_;
  std::array<std::string, 8> first_keys_;
  std::size_t card_count_ = 0;
  std::uint64_t data_offset_ = 0;
};

// Throws Error if an HDU of that number, counting from 1, is past the limit.
void limit_hdus(int number);

}  // namespace uvflow
