// Numbers as inputs store them, so that raw bytes can be uploaded and decoded on the device.
#pragma once

#include <cstring>

#include "kernels/portable.hpp"

namespace uvflow {

enum class NumberType : std::uint8_t { uint8, int16, int32, int64, float32, float64 };
enum class ByteOrder : std::uint8_t { native, big_endian };

UVFLOW_INLINE constexpr std::size_t size_of(NumberType type) {
  switch (type) {
    case NumberType::uint8: return 1;
    case NumberType::int16: return 2;
    case NumberType::int32:
    case NumberType::float32: return 4;
    default: return 8;
  }
}

// value = stored × scale + zero. A stored integer equal to `blank` is NaN.
struct Encoding {
  NumberType type = NumberType::float32;
  ByteOrder order = ByteOrder::native;
  bool has_blank = false;
  std::int64_t blank = 0;
  double scale = 1;
  double zero = 0;

  // The common case, for which kernels have a path with no branch and no double precision.
  [[nodiscard]] UVFLOW_INLINE bool is_plain_float() const {
    return type == NumberType::float32 && scale == 1 && zero == 0;
  }
};

template <typename To, typename From>
UVFLOW_INLINE To from_bits(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

UVFLOW_INLINE std::uint32_t swap_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

// Converts between native order and `order`, either way.
UVFLOW_INLINE float reorder(float value, ByteOrder order) {
  const auto word = from_bits<std::uint32_t>(value);
  return from_bits<float>(order == ByteOrder::big_endian ? swap_bytes(word) : word);
}

// Decodes any encoding at any alignment.
UVFLOW_INLINE double decode(const std::byte* at, const Encoding& encoding) {
  const auto size = static_cast<int>(size_of(encoding.type));
  std::uint64_t bits = 0;
  for (int i = 0; i < size; ++i) {
    const int position = encoding.order == ByteOrder::big_endian ? i : size - 1 - i;
    bits = bits << 8 | static_cast<std::uint64_t>(at[position]);
  }
  std::int64_t integer = 0;
  switch (encoding.type) {
    case NumberType::float32:
      return from_bits<float>(static_cast<std::uint32_t>(bits)) * encoding.scale + encoding.zero;
    case NumberType::float64: return from_bits<double>(bits) * encoding.scale + encoding.zero;
    case NumberType::int16: integer = static_cast<std::int16_t>(bits); break;
    case NumberType::int32: integer = static_cast<std::int32_t>(bits); break;
    default: integer = static_cast<std::int64_t>(bits);
  }
  if (encoding.has_blank && integer == encoding.blank) return NAN;
  return static_cast<double>(integer) * encoding.scale + encoding.zero;
}

// `plain` promises an aligned number whose encoding is_plain_float.
template <bool plain>
UVFLOW_INLINE float decode_float(const std::byte* at, const Encoding& encoding) {
  if constexpr (plain) {
    return reorder(*reinterpret_cast<const float*>(at), encoding.order);
  } else {
    return static_cast<float>(decode(at, encoding));
  }
}

// Where one number lies in a record (a cell of a plane, or a row of visibilities). An input may
// keep its records in several parts, such as separate arrays of real and imaginary values.
struct Field {
  int part = 0;
  std::size_t offset_bytes = 0;
  Encoding encoding;
};

}  // namespace uvflow
