// A caller's views, checked and located.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/backend.hpp"
#include "uvflow/view.hpp"

namespace uvflow {

std::int64_t size_of(Element element);
bool is_complex(Element element);
std::string to_string(const Axes& axes);  // "[2, 3]"

// The bytes of a packed array of this shape. Throws Error for an impossible one.
std::size_t packed_bytes(const View& view, std::string_view name);

struct Array {
  std::string_view name;
  const std::byte* first = nullptr;
  Element element = Element::float32;
  Axes shape;
  Axes stride_bytes;
  MemorySpace space = MemorySpace::pageable;
  std::span<const std::byte> reach;  // from its lowest address to its highest

  [[nodiscard]] bool is_packed() const;
};

// Locates the arrays of one call.
class Locator {
 public:
  explicit Locator(Backend& backend) : backend_(backend) {}

  // Each throws an Error that names the array, unless the back end can use it.
  Array input(const View& view, std::string_view name);
  Array output(const MutableView& view, std::string_view name);

  [[nodiscard]] bool is_on_host() const { return backend_.info().shares_host_memory; }
  [[nodiscard]] bool met_device_memory() const;

 private:
  Backend& backend_;
  std::vector<Array> met_;
};

}  // namespace uvflow
