// A header as it stands in a file, so that the cards that are not changed keep every byte.
#pragma once

#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"
#include "io/fits/header_builder.hpp"

namespace uvflow {

class CardList {
 public:
  // Of the current HDU.
  explicit CardList(const FitsReader& fits);

  // Where the header starts in the file, and where the next one does.
  [[nodiscard]] std::uint64_t start() const { return start_; }
  [[nodiscard]] std::uint64_t next_start() const { return next_start_; }

  void remove(std::string_view key);
  // Changes a card where it stands, if there is one.
  template <typename Value>
  void change(std::string_view key, const Value& value) {
    HeaderBuilder card;
    card.add(key, value);
    replace(key, card.cards());
  }
  void append(const HeaderBuilder& cards) { cards_.push_back(cards.cards()); }

  // In whole blocks.
  [[nodiscard]] std::string text() const;

 private:
  void replace(std::string_view key, const std::string& with);

  std::vector<std::string> cards_;
  std::uint64_t start_ = 0;
  std::uint64_t next_start_ = 0;
};

}  // namespace uvflow
