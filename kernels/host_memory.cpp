#include "kernels/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "kernels/error.hpp"

namespace uvflow {

Allocation allocate_pages(std::size_t bytes) {
  const bool huge = bytes >= huge_page_bytes;
  const std::size_t page = huge ? huge_page_bytes : sysconf(_SC_PAGESIZE);
  const std::size_t size = round_up(bytes, page);
  void* memory = std::aligned_alloc(page, size);
  if (memory == nullptr) {
    throw Error(fmt::format("out of host memory: cannot allocate {}", format_memory(bytes)));
  }
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [](std::byte* pages) { std::free(pages); }};
}

std::size_t host_memory_bytes() {
  static const std::size_t bytes = [] {
    const std::size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    std::size_t limit = 0;
    std::ifstream("/sys/fs/cgroup/memory.max") >> limit;
    return limit > 0 ? std::min(limit, physical) : physical;
  }();
  return bytes;
}

std::string format_memory(std::size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (mebibytes >= 1024) return fmt::format("{:.1f} GiB", mebibytes / 1024);
  return fmt::format("{:.1f} MiB", mebibytes);
}

}  // namespace uvflow
