#include "tests/support/watched_backend.hpp"

namespace uvflow::test {
namespace {

class WatchedQueue final : public Queue {
 public:
  WatchedQueue(std::unique_ptr<Queue> real, Hooks& hooks) : real_(std::move(real)), hooks_(hooks) {}

  bool prepare(const Operation& operation) override { return real_->prepare(operation); }
  void enqueue(const Operation& operation) override {
    hooks_.before(operation, *real_);
    real_->enqueue(operation);
    hooks_.after(operation, *real_);
  }
  void record(Event& event) override { real_->record(event); }
  void wait(Event& event) override { real_->wait(event); }
  void drain() override { real_->drain(); }

 private:
  std::unique_ptr<Queue> real_;
  Hooks& hooks_;
};

class WatchedBackend final : public Backend {
 public:
  WatchedBackend(std::unique_ptr<Backend> real, Hooks& hooks)
      : real_(std::move(real)), hooks_(hooks) {
    hooks.backend = real_.get();
    if (hooks.has_own_memory) info_.shares_host_memory = false;
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<WatchedQueue>(real_->make_queue(), hooks_);
  }
  std::unique_ptr<Event> make_event(EventUse use) override { return real_->make_event(use); }
  Allocation allocate(MemorySpace space, std::size_t bytes) override {
    Allocation memory = real_->allocate(space, bytes);
    hooks_.allocated(space, {memory.get(), bytes});
    return memory;
  }
  Period period_between(Event& start, Event& stop) override {
    return real_->period_between(start, stop);
  }
  MemorySpace space_of(std::span<const std::byte> bytes) override { return real_->space_of(bytes); }
  void record_on(void* stream, Event& event) override { real_->record_on(stream, event); }
  void make_wait(void* stream, Event& event) override { real_->make_wait(stream, event); }

 private:
  std::unique_ptr<Backend> real_;
  DeviceInfo info_ = real_->info();
  Hooks& hooks_;
};

}  // namespace

std::unique_ptr<Backend> watch(std::unique_ptr<Backend> backend, Hooks& hooks) {
  return std::make_unique<WatchedBackend>(std::move(backend), hooks);
}

void Signal::raise() {
  const std::lock_guard lock(mutex_);
  raised_ = true;
  changed_.notify_all();
}

bool Signal::wait() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, std::chrono::seconds(30), [&] { return raised_; });
}

}  // namespace uvflow::test
