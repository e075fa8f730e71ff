// A small input is too short for its reading to overlap its own upload and kernels. So it is read
// whole, into pinned memory, while the jobs before it run.
#pragma once

#include <deque>

#include "pipeline/device.hpp"
#include "pipeline/read_log.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

// Any thread may use it.
class ReadAhead {
 public:
  struct Part {
    Records* records;
    Pol pol;
  };

  ReadAhead(const Device& device, ReadLog& log);

  // Reads `count` records of each part and points the parts at them, for as long as the result
  // lives. Changes nothing if they are too large, if enough are held already, or if memory is
  // short.
  std::shared_ptr<void> read(std::span<const Part> parts, std::size_t count);

 private:
  static constexpr std::size_t buffer_count = 8;

  std::shared_ptr<Allocation> borrow_buffer();

  const Device& device_;
  ReadLog& log_;
  std::mutex mutex_;
  std::array<Allocation, buffer_count> buffers_;  // each allocated when it is first needed
  std::deque<Allocation*> idle_;  // taken in turn, so that a long batch has them all from its start
};

}  // namespace uvflow
