#include "api/array_records.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace uvflow {
namespace {

// Copies the bytes at `offset` of what the array would be if it were packed.
void gather(const Array& array, std::uint64_t offset, std::span<std::byte> to) {
  const std::int64_t size = size_of(array.element);
  const Axes& strides = array.stride_bytes;
  const auto first = static_cast<std::int64_t>(offset) / size;
  std::int64_t line = first / array.shape[2];
  for (std::int64_t column = first % array.shape[2]; !to.empty(); column = 0, ++line) {
    const std::byte* from = array.first + line / array.shape[1] * strides[0] +
                            line % array.shape[1] * strides[1] + column * strides[2];
    const auto bytes = std::min<std::int64_t>((array.shape[2] - column) * size, to.size());
    const std::int64_t run = strides[2] == size ? bytes : size;
    for (std::int64_t done = 0; done < bytes; done += run, from += strides[2]) {
      std::copy_n(from, run, &to[done]);
    }
    to = to.subspan(bytes);
  }
}

ArrayRecords gathered(const Array& array) {
  const std::size_t size = size_of(array.element);
  const std::size_t line_bytes = size * array.shape[2];
  return {{.record_bytes = line_bytes * array.shape[1],
           .read = [array](std::uint64_t at, std::span<std::byte> to) { gather(array, at, to); },
           .granule_bytes = size},
          {line_bytes, size}};
}

}  // namespace

ArrayRecords records_of(const Array& array, bool kernels_on_host) {
  const Axes& strides = array.stride_bytes;
  if (std::any_of(strides.begin(), strides.end(), [](std::int64_t step) { return step < 0; })) {
    if (array.space == MemorySpace::pageable) return gathered(array);
    throw Error(fmt::format("{}: strides can be negative only in pageable memory", array.name));
  }
  const std::int64_t size = size_of(array.element);
  const std::int64_t packed = size * array.shape[1] * array.shape[2];
  const std::int64_t spanned =
      size + strides[1] * (array.shape[1] - 1) + strides[2] * (array.shape[2] - 1);
  const bool is_dense = spanned <= packed && (strides[0] >= spanned || array.shape[0] == 1);

  MemorySpace space = array.space;
  if (!is_dense && !kernels_on_host) {
    if (space == MemorySpace::pageable) return gathered(array);
    // Kernels can read pinned memory too, and unlike the host they do so in the stream's order.
    space = MemorySpace::device;
  }
  return {
      {.record_bytes = static_cast<std::size_t>(is_dense ? spanned : packed),
       .memory = array.first,
       .memory_stride_bytes = static_cast<std::size_t>(array.shape[0] > 1 ? strides[0] : spanned),
       .space = space},
      {static_cast<std::size_t>(strides[1]), static_cast<std::size_t>(strides[2])}};
}

Encoding encoding_of(Element element) {
  const bool is_single = element == Element::float32 || element == Element::complex64;
  return {is_single ? NumberType::float32 : NumberType::float64};
}

}  // namespace uvflow
