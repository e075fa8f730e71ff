#include "pipeline/read_ahead.hpp"

#include "pipeline/intake.hpp"

namespace uvflow {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;
// On the CPU the buffers would count against a cap, so it must be far larger.
constexpr std::size_t least_memory_bytes = std::size_t{1} << 30;

}  // namespace

ReadAhead::ReadAhead(const Device& device, ReadLog& log) : device_(device), log_(log) {
  for (Allocation& buffer : buffers_) idle_.push_back(&buffer);
}

std::shared_ptr<void> ReadAhead::read(std::span<const Part> parts, std::size_t count) {
  if (device_.info().shares_host_memory && device_.memory_limit_bytes() < least_memory_bytes)
    return nullptr;
  std::vector<std::size_t> starts{0};
  for (const Part& part : parts) {
    starts.push_back(
        round_up(starts.back() + count * part.records->record_bytes, records_alignment));
  }
  std::shared_ptr<Allocation> buffer = starts.back() <= buffer_bytes ? borrow_buffer() : nullptr;
  if (!buffer) return nullptr;
  if (!*buffer) {
    Profiler& profiler = device_.profiler();
    const HostTimer timer(profiler, profiler.thread_lane("reader ahead"), {Stage::plan});
    *buffer = device_.backend().allocate(MemorySpace::pinned, buffer_bytes);
  }

  const TraceRange range(name_of(Stage::read).data());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::span bytes(buffer->get() + starts[i], count * parts[i].records->record_bytes);
    const Clock::time_point started = Clock::now();
    read_records(*parts[i].records, 0, bytes);
    log_.add(parts[i].pol, bytes.size(), started);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Records& records = *parts[i].records;
    records.memory = buffer->get() + starts[i];
    records.memory_stride_bytes = records.record_bytes;
    records.space = MemorySpace::pinned;
  }
  return buffer;
}

std::shared_ptr<Allocation> ReadAhead::borrow_buffer() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) return nullptr;
  Allocation* buffer = idle_.front();
  idle_.pop_front();
  lock.unlock();
  return {buffer, [this](Allocation* returned) {
            const std::lock_guard returning(mutex_);
            idle_.push_back(returned);
          }};
}

}  // namespace uvflow
