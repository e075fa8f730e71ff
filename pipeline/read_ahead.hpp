// A small input is too short for its reading to overlap its own upload and kernels. So it is read
// whole, into pinned memory, while the jobs before it run.
#pragma once

#include <atomic>

#include "pipeline/device.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

// Any thread may use it.
class ReadAhead {
 public:
  explicit ReadAhead(const Device& device) : device_(device) {}

  // Reads `count` records of each part and points the parts at them, for as long as the result
  // lives. Changes nothing if they are too large, if enough are held already, or if memory is
  // short.
  std::shared_ptr<void> read(std::span<Records* const> parts, std::size_t count);

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  static constexpr std::size_t buffer_count = 8;

  std::shared_ptr<Allocation> borrow_buffer();

  const Device& device_;
  std::mutex mutex_;
  std::array<Allocation, buffer_count> buffers_;  // each allocated when it is first needed
  std::array<bool, buffer_count> borrowed_{};
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace uvflow
