#include "kernels/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <system_error>

#include "kernels/error.hpp"
#include "kernels/portable.hpp"

namespace uvflow {
namespace {

// Shared with the helpers, which may start only after the loop has ended.
class Loop {
 public:
  Loop(std::size_t count, std::size_t grain,
       const std::function<void(std::size_t, std::size_t)>& body)
      : count_(count), grain_(grain), unfinished_(divide_up(count, grain)), body_(body) {}

  void take_part() {
    std::size_t finished = 0;
    std::exception_ptr error;
    for (std::size_t first = 0; (first = next_.fetch_add(grain_)) < count_; ++finished) {
      try {
        if (!error) body_(first, std::min(first + grain_, count_));
      } catch (...) {
        error = std::current_exception();
      }
    }
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::move(error);
    error = nullptr;
    unfinished_ -= finished;
    if (unfinished_ == 0) done_.notify_one();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    done_.wait(lock, [&] { return unfinished_ == 0; });
    if (error_) std::rethrow_exception(std::move(error_));
  }

 private:
  std::size_t count_, grain_, unfinished_;
  const std::function<void(std::size_t, std::size_t)>& body_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::condition_variable done_;
  std::exception_ptr error_;
};

}  // namespace

int available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int max_threads) : max_threads_(max_threads) {
  if (!add_thread()) throw Error("cannot start a thread: out of host memory, or of processes");
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= idle_ && static_cast<int>(threads_.size()) < max_threads_ && !stopping_) {
    add_thread();
  }
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void ThreadPool::run_here(const std::function<void()>& task) {
  std::unique_lock lock(mutex_);
  place_freed_.wait(lock, [&] { return working_ < max_threads_; });
  ++working_;
  lock.unlock();
  std::exception_ptr error;
  try {
    task();
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  --working_;
  place_freed_.notify_one();
  if (!tasks_.empty()) posted_.notify_one();
  if (error) std::rethrow_exception(error);
}

void ThreadPool::for_ranges(std::size_t count, std::size_t grain,
                            const std::function<void(std::size_t, std::size_t)>& body) {
  if (count == 0) return;
  if (count <= grain) return body(0, count);
  const auto loop = std::make_shared<Loop>(count, grain, body);
  const std::size_t workers = std::min<std::size_t>(max_threads_, divide_up(count, grain));
  for (std::size_t i = 1; i < workers; ++i) post([loop] { loop->take_part(); });
  loop->take_part();
  loop->wait();
}

bool ThreadPool::add_thread() {
  ++idle_;
  try {
    threads_.emplace_back([this] { work(); });
    return true;
  } catch (const std::system_error&) {
    --idle_;
    return false;
  }
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return stopping_ || (!tasks_.empty() && working_ < max_threads_); });
    --idle_;
    if (tasks_.empty()) return;
    ++working_;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;  // its captures may post or block as they are destroyed
    lock.lock();
    ++idle_;
    --working_;
    place_freed_.notify_one();
  }
}

}  // namespace uvflow
