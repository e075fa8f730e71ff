// Most of libFuzzer's own changes shift a FITS file out of its blocks, and so get no further than
// the first card. These keep its length.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr std::size_t card_bytes = 80, value_column = 10;

constexpr std::array values{"0",
                            "1",
                            "-1",
                            "2",
                            "3",
                            "4",
                            "5",
                            "8",
                            "16",
                            "32",
                            "64",
                            "-64",
                            "999",
                            "32768",
                            "65536",
                            "2147483647",
                            "-2147483648",
                            "4294967296",
                            "4611686018427387904",
                            "9223372036854775807",
                            "0.5",
                            "1E308",
                            "-1E308",
                            "1E-308",
                            "1E30",
                            "T",
                            "F",
                            "",
                            "''",
                            "'0D'",
                            "'1PE(3)'",
                            "'8X'",
                            "'4L'",
                            "'(3,0)'",
                            "'FREQ'",
                            "'STOKES'",
                            "'IF'",
                            "'TIME'",
                            "'DATE'",
                            "'UU-L'",
                            "'SOURCE'",
                            "'31/02/99'"};

// Big-endian floats: NaN, both infinities, the largest, a denormal, -1, 2^31 and 0.
constexpr std::array<std::uint32_t, 8> words{0xffffffff, 0x7f800000, 0xff800000, 0x7f7fffff,
                                             1,          0xbf800000, 0x4f000000, 0};

void change(std::span<std::uint8_t> file, std::mt19937& random) {
  const auto any_of = [&](const auto& items) { return items[random() % items.size()]; };
  std::vector<std::uint8_t*> cards, data;
  for (std::size_t at = 0; at + card_bytes <= file.size(); at += card_bytes) {
    const bool is_padding = std::count(&file[at], &file[at] + card_bytes, file[at]) == card_bytes;
    if (!is_padding) (file[at + 8] == '=' ? cards : data).push_back(&file[at]);
  }
  if (cards.empty() || data.empty()) return;
  std::uint8_t* card = any_of(cards);
  std::uint8_t* word = any_of(data) + random() % (card_bytes / 4) * 4;
  std::string value = any_of(values);
  value.resize(card_bytes - value_column, ' ');
  const std::uint32_t bits = __builtin_bswap32(any_of(words));
  switch (random() % 8) {
    case 0: LLVMFuzzerMutate(card, 32, 32); break;
    case 1: LLVMFuzzerMutate(word, 4, 4); break;
    case 2: std::memmove(card, any_of(cards), card_bytes); break;
    case 3:
    case 4: std::memcpy(word, &bits, sizeof bits); break;
    default: std::copy(value.begin(), value.end(), card + value_column);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  change({data, size}, random);
  return size;
}
