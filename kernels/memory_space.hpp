#pragma once

#include <cstdint>

namespace uvflow {

// On the CPU back end all three are host memory.
enum class MemorySpace : std::uint8_t { pageable, pinned, device };

}  // namespace uvflow
