#include "pipeline/read_ahead.hpp"

#include <algorithm>

#include "pipeline/intake.hpp"

namespace uvflow {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;
// On the CPU the buffers would count against a cap, so it must be far larger.
constexpr std::size_t least_memory_bytes = std::size_t{1} << 30;

}  // namespace

std::shared_ptr<void> ReadAhead::read(std::span<Records* const> parts, std::size_t count) {
  if (device_.memory_limit_bytes() < least_memory_bytes) return nullptr;
  std::size_t bytes = 0;
  std::vector<std::size_t> starts{0};
  for (const Records* part : parts) {
    bytes += count * part->record_bytes;
    starts.push_back(round_up(starts.back() + count * part->record_bytes, records_alignment));
  }
  std::shared_ptr<Allocation> buffer = starts.back() <= buffer_bytes ? borrow_buffer() : nullptr;
  if (!buffer) return nullptr;
  Profiler& profiler = device_.profiler();
  const int lane = profiler.thread_lane("reader ahead");
  if (!*buffer) {
    const HostTimer timer(profiler, lane, {Stage::plan});
    *buffer = device_.backend().allocate(MemorySpace::pinned, buffer_bytes);
  }

  const HostTimer timer(profiler, lane, {Stage::read, Pol::none, bytes});
  for (std::size_t i = 0; i < parts.size(); ++i) {
    read_records(*parts[i], 0, {buffer->get() + starts[i], count * parts[i]->record_bytes});
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i]->memory = buffer->get() + starts[i];
    parts[i]->memory_stride_bytes = parts[i]->record_bytes;
    parts[i]->space = MemorySpace::pinned;
  }
  bytes_read_ += bytes;
  return buffer;
}

std::shared_ptr<Allocation> ReadAhead::borrow_buffer() {
  std::unique_lock lock(mutex_);
  const std::size_t index = std::ranges::find(borrowed_, false) - borrowed_.begin();
  if (index == borrowed_.size()) return nullptr;
  borrowed_.at(index) = true;
  lock.unlock();
  return {&buffers_.at(index), [this, index](Allocation* /*buffer*/) {
            const std::lock_guard returning(mutex_);
            borrowed_.at(index) = false;
          }};
}

}  // namespace uvflow
