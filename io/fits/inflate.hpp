#pragma once

#include "io/fits/file.hpp"

namespace uvflow {

inline constexpr std::uint64_t max_inflated_gib = 1024;

// Inflates gzipped FITS into an unnamed temporary file. It goes header by header, so that a stream
// that would pass the limit, fill the disk or run on after its last HDU is refused beforehand.
std::shared_ptr<const File> inflate_fits(const File& compressed, const Checkpoint& checkpoint);

}  // namespace uvflow
