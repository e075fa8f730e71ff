#pragma once

#include <span>

#include "io/fits/output_file.hpp"
#include "kernels/encoding.hpp"

namespace uvflow::simulate {

// About what one thread computes and writes at a time: small enough to stay in its cache.
inline constexpr std::size_t piece_floats = std::size_t{1} << 18;

// Writes the values in FITS byte order, and leaves them in it.
inline void write_big_endian(const OutputFile& file, std::uint64_t offset,
                             std::span<float> values) {
  for (float& value : values) value = reorder(value, ByteOrder::big_endian);
  file.write(offset, std::as_bytes(values));
}

}  // namespace uvflow::simulate
