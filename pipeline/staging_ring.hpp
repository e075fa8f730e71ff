// Pinned buffers that input passes through on its way to the GPU, each used again in turn.
#pragma once

#include <condition_variable>
#include <optional>

#include "pipeline/device.hpp"

namespace uvflow {

class StagingRing {
 public:
  struct Place {
    std::span<std::byte> bytes;
    std::unique_ptr<Event> uploaded;  // to be recorded before the place is put back
  };

  explicit StagingRing(Device& device);

  // Makes every place at least that large. The driving thread calls it before each round of taking.
  void arrange(std::size_t least_bytes);
  // Waits for the one put back longest ago, and for its upload. One thread at a time calls it.
  Place& take();
  // Any thread may.
  void put_back(Place& place);

 private:
  // Few enough to stay in the cache, which spares the host's memory two passes.
  static constexpr std::size_t place_count = 4;

  Profiler& profiler_;
  std::optional<int> timeline_lane_;  // added when it first waits
  Storage memory_;
  std::array<Place, place_count> places_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::deque<Place*> idle_;
};

}  // namespace uvflow
