#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>

namespace uvflow {

struct ProgressState {
  double inputs_done = 0;
  std::size_t input_count = 0;
  std::uint64_t bytes_read = 0;
  double elapsed_s = 0;
};

// Narrower than the terminal, since a line that wraps cannot be redrawn.
std::string progress_bar(const ProgressState& state, int columns);

// Prints lines and, on a terminal, keeps a bar below them until it is destroyed. Thread-safe.
class Progress {
 public:
  Progress(std::FILE* out, std::size_t input_count);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Adds the last newline if it is missing. Users' text must be printable already.
  void print(std::string_view lines) { print(lines, out_); }
  void print(std::string_view lines, std::FILE* to);

  // 2.5 is half way through the third input. Both figures count from the start of the run.
  void set_fraction(double inputs_done, std::uint64_t bytes_read);

 private:
  using Clock = std::chrono::steady_clock;

  std::FILE* out_;
  std::size_t input_count_;
  bool shows_bar_;
  Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  Clock::time_point next_redraw_ = start_;
  std::string bar_;  // what is on the screen now
};

}  // namespace uvflow
