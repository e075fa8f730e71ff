#include "io/predicted/card_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace uvflow {
namespace {

bool has_key(const std::string& card, std::string_view key) {
  return card.starts_with(fmt::format("{:<8}", key));
}

}  // namespace

CardList::CardList(const FitsReader& fits) {
  LONGLONG start = 0, data_start = 0, end = 0;
  int status = 0;
  fits_get_hduaddrll(fits.handle(), &start, &data_start, &end, &status);
  check_fits(status, "locate the header");
  start_ = start;
  next_start_ = end;
  std::string header(data_start - start, ' ');
  fits.file()->read(start, std::as_writable_bytes(std::span(header)));
  for (std::size_t at = 0; at < header.size(); at += fits_card_bytes) {
    std::string card = header.substr(at, fits_card_bytes);
    if (has_key(card, "END")) break;
    cards_.push_back(std::move(card));
  }
}

void CardList::remove(std::string_view key) { replace(key, ""); }

void CardList::replace(std::string_view key, const std::string& with) {
  for (std::string& card : cards_) {
    if (has_key(card, key)) card = with;
  }
}

std::string CardList::text() const {
  std::string header = fmt::format("{}END", fmt::join(cards_, ""));
  header.resize(round_up<std::uint64_t>(header.size(), fits_block_bytes), ' ');
  return header;
}

}  // namespace uvflow
