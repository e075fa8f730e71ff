// The CHECKSUM and DATASUM cards of the FITS standard.
#pragma once

#include "io/fits/file.hpp"
#include "io/fits/header_builder.hpp"

namespace uvflow {

// The ones' complement sum of big-endian 32-bit words, which may be added in any order.
class Checksum {
 public:
  // Whole words.
  void add(std::span<const std::byte> bytes);
  void add_total(std::uint64_t total);  // an ordinary sum of words
  void add(Checksum other) { add_total(other.value_); }
  [[nodiscard]] std::uint32_t value() const { return value_; }

 private:
  std::uint32_t value_ = 0;
};

// Both cards, for `seal` to fill in.
void add_checksum_cards(HeaderBuilder& header);

// `hdu` is a header with those cards and perhaps its data; `other_data` sums any that lie
// elsewhere.
void seal(std::span<std::byte> hdu, Checksum other_data = {});

// Whether the file is just the HDUs that its NEXTEND card promises, each with a correct checksum.
// Reads all of it.
bool is_whole(const File& file, const Checkpoint& checkpoint);

}  // namespace uvflow
