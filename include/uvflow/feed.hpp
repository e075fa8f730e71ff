// Imaging a live source, which fills the imager's own pinned memory.
#pragma once

#include <functional>
#include <memory>

#include "uvflow/arrays.hpp"

namespace uvflow {

// Packed host arrays, shaped as those that the feed was opened with. Their contents are stale.
struct Slot {
  MutableView values, weights, uvw_m;
};

// What one slot gave. The views die when the consumer returns.
struct FeedOutput {
  std::uint64_t index = 0;  // counts the slots committed
  View dirty, psf;          // absent if `result.error` says that this slot failed
  Result result;
};

// Is given every slot's output, in order, on the feed's own thread. If it throws, it is not called
// again, and the producer's calls throw that exception.
using Consumer = std::function<void(const FeedOutput&)>;

// A ring of slots, for one producer thread. See Imager::open_feed.
class Feed {
 public:
  class State;
  explicit Feed(std::unique_ptr<State> state);
  UVFLOW_API Feed(Feed&&) noexcept;
  UVFLOW_API Feed& operator=(Feed&&) noexcept;
  UVFLOW_API ~Feed();  // lets the consumer have the slots committed

  // The next slot, once the consumer is done with it: this is the back-pressure.
  UVFLOW_API Slot acquire();
  // The same, for a producer that would rather drop data than wait.
  UVFLOW_API std::optional<Slot> try_acquire();
  // Sends the slot off. Of visibilities, fewer rows than it holds may be filled.
  UVFLOW_API void commit(std::optional<std::int64_t> rows = {});
  // Until the consumer has had every slot committed. The feed can then carry on.
  UVFLOW_API void flush();

 private:
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace uvflow
