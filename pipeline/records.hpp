#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "kernels/memory_space.hpp"

namespace uvflow {

// Of records that the pipeline itself has put in memory.
inline constexpr std::size_t records_alignment = 256;

// A sequence of records of equal size, such as planes or rows, that can be read again and again.
// They are either fetched by `read`, or lie in memory that outlives the job.
struct Records {
  std::size_t record_bytes = 0;

  // Fills the span with the bytes at that offset in the concatenated records, or throws Error.
  // Several threads call it at once. Offsets are whole multiples of `granule_bytes` from the start
  // of some record, so a reader that decompresses tiles need not decompress one twice.
  std::function<void(std::uint64_t, std::span<std::byte>)> read;
  std::size_t granule_bytes = 8;

  const std::byte* memory = nullptr;
  std::size_t memory_stride_bytes = 0;
  MemorySpace space = MemorySpace::pageable;
};

}  // namespace uvflow
