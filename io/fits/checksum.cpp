#include "io/fits/checksum.hpp"

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/fits/header_scan.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/error.hpp"
#include "kernels/portable.hpp"

namespace uvflow {
namespace {

constexpr std::size_t text_column = 11;  // where a card's text starts, after its quote

std::size_t card_offset(std::span<const std::byte> hdu, std::string_view start) {
  for (std::size_t at = 0; at + fits_card_bytes <= hdu.size(); at += fits_card_bytes) {
    if (std::memcmp(&hdu[at], start.data(), start.size()) == 0) return at;
  }
  throw Error("a FITS header lacks its checksum cards");
}

void fill_in(std::span<std::byte> hdu, std::string_view card_start, std::string_view text) {
  std::memcpy(&hdu[card_offset(hdu, card_start) + text_column], text.data(), text.size());
}

Checksum sum_of(const File& file, std::uint64_t offset, std::uint64_t end,
                const Checkpoint& checkpoint) {
  std::vector<std::byte> piece;
  Checksum sum;
  for (; offset < end; offset += piece.size()) {
    checkpoint();
    piece.resize(std::min<std::uint64_t>(end - offset, 1 << 20));
    file.read(offset, piece);
    sum.add(piece);
  }
  return sum;
}

}  // namespace

void Checksum::add(std::span<const std::byte> bytes) {
  std::uint64_t total = 0;  // holds the carries of 16 GiB
  cpu::vectorised([&](auto /*lanes*/) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < bytes.size() / 4; ++i) {
      std::uint32_t word = 0;
      std::memcpy(&word, bytes.data() + 4 * i, sizeof word);
      sum += std::endian::native == std::endian::little ? __builtin_bswap32(word) : word;
    }
    total = sum;
  });
  add_total(total);
}

void Checksum::add_total(std::uint64_t total) {
  total += value_;
  while (total >> 32 != 0) total = (total & UINT32_MAX) + (total >> 32);
  value_ = static_cast<std::uint32_t>(total);
}

void add_checksum_cards(HeaderBuilder& header) {
  header.add("CHECKSUM", "0000000000000000", "of this HDU");
  header.add("DATASUM", "0         ", "of its data");
}

void seal(std::span<std::byte> hdu, Checksum other_data) {
  const std::size_t header_bytes =
      round_up(card_offset(hdu, "END     ") + fits_card_bytes, fits_block_bytes);
  Checksum sum = other_data;
  sum.add(hdu.subspan(header_bytes));
  fill_in(hdu, "DATASUM =", std::to_string(sum.value()));
  sum.add(hdu.first(header_bytes));
  std::array<char, FLEN_VALUE> complement{};
  fits_encode_chksum(sum.value(), 1, complement.data());
  fill_in(hdu, "CHECKSUM=", complement.data());
}

bool is_whole(const File& file, const Checkpoint& checkpoint) {
  std::uint64_t offset = 0;
  double extensions = 0;
  for (int hdu = 0; hdu <= extensions; ++hdu) {
    const std::optional<HeaderScan> header = HeaderScan::at(file, offset);
    if (!header || header->end_offset() > static_cast<double>(file.size())) return false;
    if (hdu == 0) extensions = header->number_or(0, "NEXTEND");
    const auto end = static_cast<std::uint64_t>(header->end_offset());
    if (sum_of(file, offset, end, checkpoint).value() != UINT32_MAX) return false;
    offset = end;
  }
  return offset == file.size();
}

}  // namespace uvflow
