#pragma once

#include <chrono>
#include <thread>

namespace uvflow {

// Waking a thread can take as long as a small job on a GPU, so a short wait for one is spent awake.
// Call it before the wait that sleeps.
template <typename IsDone>
void stay_awake_for(const IsDone& is_done) {
  using Steady = std::chrono::steady_clock;
  const Steady::time_point patience = Steady::now() + std::chrono::milliseconds(20);
  while (!is_done() && Steady::now() < patience) std::this_thread::yield();
}

}  // namespace uvflow
