#pragma once

#include "kernels/backend.hpp"

namespace uvflow {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// Whole pages, huge ones where the system gives them: they are quicker to touch, pin and stride
// over.
Allocation allocate_pages(std::size_t bytes);

// The machine's memory, or its container's limit if that is less.
std::size_t host_memory_bytes();

// "1.5 GiB", for messages.
std::string format_memory(std::size_t bytes);

}  // namespace uvflow
