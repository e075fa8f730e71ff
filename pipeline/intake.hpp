// The way in: records are read into a ring of pinned buffers, and uploaded into slots on the
// device.
#pragma once

#include "kernels/thread_pool.hpp"
#include "pipeline/read_log.hpp"
#include "pipeline/records.hpp"
#include "pipeline/staging_ring.hpp"

namespace uvflow {

// Reads from `records.read` or from host memory alike.
void read_records(const Records& records, std::uint64_t offset, std::span<std::byte> bytes);

// Device memory for raw input, which is used again once the lanes that read it have passed.
class InputSlot {
 public:
  explicit InputSlot(Device& device) : device_(device), bytes_(device) {}

  // Call it after enqueuing a lane's last use of the slot.
  void release_after(Lane& lane);

 private:
  friend class Intake;
  Device& device_;
  Buffer<std::byte> bytes_;
  std::map<Lane*, std::unique_ptr<Event>> releases_;
};

struct Fetch {
  const Records* records = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
  Pol pol = Pol::none;
};

// Where fetched records will be, once the upload lane has done what it was given so far.
struct Fetched {
  const std::byte* first = nullptr;
  std::size_t stride = 0;
};

class Intake {
 public:
  // Given `before_read`, it reads one piece at a time, and calls that first.
  Intake(Device& device, int threads, std::function<void()> before_read);

  // The last slot if it is free, or else the next of `depth` once that is, and its number.
  std::pair<InputSlot&, std::size_t> next_slot(std::size_t depth);

  // The slot memory that these records would take: none, if the device can use them where they lie.
  [[nodiscard]] std::size_t slot_bytes(const Records& records, std::size_t count) const;

  using OnQueued = std::function<void(std::size_t, Fetched)>;
  // Reads on several threads while earlier pieces upload. Calls on_queued(i, where) as soon as all
  // of fetch i is on the upload lane: in order, on whichever thread is then driving the device.
  void fetch(InputSlot& slot, std::span<const Fetch> fetches, const OnQueued& on_queued);

  ThreadPool& readers() { return readers_; }
  ReadLog& log() { return log_; }
  // In all the calls of `fetch` that had something to read.
  [[nodiscard]] Clock::duration time_reading() const { return time_reading_; }

 private:
  class Transfer;

  Device& device_;
  ReadLog log_;
  std::function<void()> before_read_;
  std::deque<InputSlot> slots_;
  StagingRing staging_;
  std::size_t slot_in_use_ = 0;
  Clock::duration time_reading_{};
  ThreadPool readers_;
};

}  // namespace uvflow
