#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace uvflow {

// The cores that this process may run on.
int available_cores();

// Starts its threads as work arrives, and finishes all posted work before it is destroyed.
class ThreadPool {
 public:
  // Throws Error if not even one can start. If the system refuses more, it makes do with fewer.
  explicit ThreadPool(int max_threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int size() const { return max_threads_; }

  // Tasks start in the order posted, and must not throw.
  void post(std::function<void()> task);

  // The same for a task with a result, or that may throw.
  template <typename Task>
  auto submit(Task task) {
    const auto shared = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
    auto result = shared->get_future();
    post([shared] { (*shared)(); });
    return result;
  }

  // Runs a task on the caller, in place of one of the threads. That spares two switches of thread.
  void run_here(const std::function<void()>& task);

  // Calls body(first, end) over [0, count) in ranges of `grain`, on the caller and up to size() - 1
  // threads. Returns when all are done, and rethrows the first exception.
  void for_ranges(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t)>& body);

 private:
  bool add_thread();
  void work();

  int max_threads_;
  std::mutex mutex_;
  std::condition_variable posted_, place_freed_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  int working_ = 0;  // threads and callers of run_here
  bool stopping_ = false;
};

}  // namespace uvflow
