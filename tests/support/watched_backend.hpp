// A real back end, with hooks through which a test can delay, hold up, observe or break its work.
#pragma once

#include <condition_variable>
#include <mutex>

#include "kernels/backend.hpp"

namespace uvflow::test {

// All are called on the thread that is driving the device.
struct Hooks {
  using OnOperation = std::function<void(const Operation&, Queue&)>;
  OnOperation before = [](const Operation&, Queue&) {};
  OnOperation after = [](const Operation&, Queue&) {};
  std::function<void(MemorySpace, std::span<std::byte>)> allocated = [](auto...) {};
  bool has_own_memory = false;  // so that the CPU, like a GPU, has everything copied
  Backend* backend = nullptr;   // the real one
};

std::unique_ptr<Backend> watch(std::unique_ptr<Backend> backend, Hooks& hooks);

// Something that happens once. Waiting gives up, long after it would have, rather than hang.
class Signal {
 public:
  void raise();
  [[nodiscard]] bool wait();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool raised_ = false;
};

}  // namespace uvflow::test
