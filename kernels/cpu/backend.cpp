// Queues are threads, events are tickets, and all memory is the host's.

#include "kernels/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "kernels/cpu/kernels.hpp"
#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"

namespace uvflow {
namespace cpu {
namespace {

// Gives the time at which its queue reached it, or throws what broke the queue.
using Ticket = std::shared_future<Clock::time_point>;

struct CpuEvent final : Event {
  bool reached() override {
    return !ticket.valid() || ticket.wait_for(Clock::duration::zero()) == std::future_status::ready;
  }
  void wait() override {
    if (ticket.valid()) ticket.get();
  }

  Ticket ticket;
};

Ticket& ticket_of(Event& event) { return static_cast<CpuEvent&>(event).ticket; }

using cpu::run;

void run(const Clear& op, ThreadPool& pool) {
  pool.for_ranges(op.bytes.size(), 2 * huge_page_bytes, [&](std::size_t first, std::size_t end) {
    std::fill(op.bytes.begin() + first, op.bytes.begin() + end, std::byte{0});
  });
}

void run(const Copy& op, ThreadPool& /*pool*/) {
  for (std::size_t i = 0; i < op.count; ++i) {
    std::copy_n(op.first_run.data() + i * op.from_stride, op.first_run.size(),
                op.to + i * op.to_stride);
  }
}

template <typename Op>
concept Transforms = requires(const Op& op, LineTransforms& transforms) {
  plan(op, transforms);
};

class CpuQueue final : public Queue {
 public:
  CpuQueue(ThreadPool& pool, LineTransforms& transforms) : pool_(pool), transforms_(transforms) {}

  bool prepare(const Operation& operation) override {
    const std::size_t planned = transforms_.planned_count();
    std::visit(
        [&]<typename Op>(const Op& op) {
          if constexpr (Transforms<Op>) plan(op, transforms_);
        },
        operation);
    return transforms_.planned_count() != planned;
  }

  void enqueue(const Operation& operation) override {
    std::visit([&](const auto& op) { enqueue_one(op); }, operation);
  }

  void record(Event& event) override {
    const auto promise = std::make_shared<std::promise<Clock::time_point>>();
    ticket_of(event) = promise->get_future().share();
    thread_.post([this, promise] {
      if (failure_.empty()) return promise->set_value(Clock::now());
      promise->set_exception(std::make_exception_ptr(DeviceError(failure_)));
    });
  }

  void wait(Event& event) override {
    if (ticket_of(event).valid()) post([ticket = ticket_of(event)] { ticket.get(); });
  }

  void drain() override {
    CpuEvent end;
    record(end);
    end.wait();
  }

 private:
  template <typename Op>
  void enqueue_one(const Op& op) {
    if constexpr (std::is_same_v<Op, HostCall>) {
      post(op.function);
    } else if constexpr (Transforms<Op>) {
      compute([this, op, passes = plan(op, transforms_)] { run(op, passes, pool_); });
    } else {
      if constexpr (std::is_same_v<Op, Copy>) {
        if (op.bytes_moved() == 0) return;
      }
      compute([this, op] { run(op, pool_); });
    }
  }

  // In one of the pool's places, so that its size limits the cores used by all queues together.
  void compute(std::function<void()> work) {
    post([this, work = std::move(work)] { pool_.run_here(work); });
  }

  // As on a GPU, a failure is lasting: later work is skipped, and every wait for it throws.
  void post(std::function<void()> work) {
    thread_.post([this, work = std::move(work)] {
      try {
        if (failure_.empty()) work();
      } catch (const std::exception& error) {
        failure_ = fmt::format("the CPU back end failed: {}", error.what());
      }
    });
  }

  ThreadPool& pool_;
  LineTransforms& transforms_;
  std::string failure_;  // touched by the queue's thread alone
  ThreadPool thread_{1};
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads)
      : info_{.name = fmt::format("CPU, {} thread{}", threads, threads == 1 ? "" : "s"),
              .shares_host_memory = true,
              .memory_bytes = host_memory_bytes() / 4 * 3,
              .half_plane_alignment = 8,
              .clean_candidates = 16384,
              .costs = {.sample = 25,
                        .tap = 0.2,
                        .patch = 2,
                        .real_cell = 5,
                        .awkward_size = 1.1,
                        .stacked_element = 5,
                        .unnoticed = 2e7}},
        pool_(threads) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<CpuQueue>(pool_, transforms_);
  }
  std::unique_ptr<Event> make_event(EventUse /*use*/) override {
    return std::make_unique<CpuEvent>();
  }
  Allocation allocate(MemorySpace /*space*/, std::size_t bytes) override {
    return allocate_pages(bytes);
  }
  Period period_between(Event& start, Event& stop) override {
    return {ticket_of(start).get(), ticket_of(stop).get() - ticket_of(start).get()};
  }

 private:
  DeviceInfo info_;
  LineTransforms transforms_;
  ThreadPool pool_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> open_cpu_backend(int threads) {
  return std::make_unique<cpu::CpuBackend>(threads);
}

}  // namespace uvflow
