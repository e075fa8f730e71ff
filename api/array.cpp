#include "api/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace uvflow {
namespace {

// No address space is larger, and a sum of a few such numbers cannot overflow.
constexpr std::int64_t max_bytes = std::int64_t{1} << 56;

std::int64_t checked_product(std::int64_t a, std::int64_t b, std::string_view name) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > max_bytes || product < -max_bytes) {
    throw Error(fmt::format("{}: its shape or strides are larger than any memory", name));
  }
  return product;
}

Array measure(const View& view, std::string_view name) {
  packed_bytes(view, name);
  if (view.data == nullptr) throw Error(fmt::format("{}: its data pointer is null", name));
  if (!view.strides.empty() && view.strides.size() != view.shape.size()) {
    throw Error(fmt::format("{}: it has {} axes and {} strides", name, view.shape.size(),
                            view.strides.size()));
  }
  Array array{name, static_cast<const std::byte*>(view.data), view.element, view.shape, view.shape};
  const std::int64_t element_bytes = size_of(view.element);
  std::int64_t packed = 1;
  std::int64_t low = 0;
  std::int64_t high = element_bytes;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    // An axis of one element may claim any stride.
    const bool is_stated = !view.strides.empty() && view.shape[axis] > 1;
    const std::int64_t stride =
        checked_product(is_stated ? view.strides[axis] : packed, element_bytes, name);
    array.stride_bytes[axis] = stride;
    (stride < 0 ? low : high) += checked_product(stride, view.shape[axis] - 1, name);
    packed *= view.shape[axis];
  }
  array.reach = {array.first + low, static_cast<std::size_t>(high - low)};
  return array;
}

// The kernel reports an address that would crash the host, such as a GPU's, as an error instead.
bool host_can_read(std::span<const std::byte> bytes) {
  std::array<std::byte, 2> ends{};
  const iovec to{ends.data(), ends.size()};
  const std::array<iovec, 2> from{
      {{const_cast<std::byte*>(&bytes.front()), 1}, {const_cast<std::byte*>(&bytes.back()), 1}}};
  const ssize_t count = process_vm_readv(getpid(), &to, 1, from.data(), from.size(), 0);
  return count < 0 ? errno != EFAULT : count == 2;  // a sandbox may forbid the question
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::less{}(&a.front(), &b.back()) && std::less{}(&b.front(), &a.back());
}

}  // namespace

std::int64_t size_of(Element element) {
  return std::array{4, 8, 8, 16}.at(static_cast<std::size_t>(element));
}

bool is_complex(Element element) { return element >= Element::complex64; }

std::string to_string(const Axes& axes) { return fmt::format("[{}]", fmt::join(axes, ", ")); }

std::size_t packed_bytes(const View& view, std::string_view name) {
  if (view.shape.empty()) throw Error(fmt::format("{}: the array is missing", name));
  std::int64_t bytes = size_of(view.element);
  for (const std::int64_t size : view.shape) {
    if (size < 1) throw Error(fmt::format("{}: {} is empty", name, to_string(view.shape)));
    bytes = checked_product(bytes, size, name);
  }
  return bytes;
}

bool Array::is_packed() const {
  std::int64_t packed = size_of(element);
  for (std::size_t axis = shape.size(); axis-- > 0; packed *= shape[axis]) {
    if (stride_bytes[axis] != packed) return false;
  }
  return true;
}

Array Locator::input(const View& view, std::string_view name) {
  Array array = measure(view, name);
  try {
    array.space = backend_.space_of(array.reach);
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
  if (array.space == MemorySpace::pageable && !host_can_read(array.reach)) {
    throw Error(fmt::format("{}: it is not all in memory that an imager on {} can use", name,
                            backend_.info().name));
  }
  return met_.emplace_back(array);
}

Array Locator::output(const MutableView& view, std::string_view name) {
  const Array array = input(view, name);
  for (const Array& other : std::span(met_).first(met_.size() - 1)) {
    if (overlap(array.reach, other.reach)) {
      throw Error(fmt::format("{}: it overlaps {}", name, other.name));
    }
  }
  return array;
}

bool Locator::met_device_memory() const {
  return std::any_of(met_.begin(), met_.end(),
                     [](const Array& array) { return array.space == MemorySpace::device; });
}

}  // namespace uvflow
