#include "apps/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace uvflow {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr std::chrono::milliseconds redraw_interval{100};

bool can_redraw(std::FILE* out) {
  const char* terminal = std::getenv("TERM");
  const bool is_dumb = terminal != nullptr && std::string_view(terminal) == "dumb";
  return isatty(fileno(out)) == 1 && !is_dumb;
}

int columns_of(std::FILE* out) {
  winsize size{};
  return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string time_left(double fraction, double elapsed_s) {
  if (fraction <= 0 || elapsed_s <= 0) return "";
  const double left_s = std::ceil(elapsed_s * (1 - fraction) / fraction);
  if (left_s >= 100 * 3600) return "";
  const auto seconds = static_cast<int>(left_s);
  if (seconds < 60) return fmt::format("{} s left", seconds);
  if (seconds < 3600) return fmt::format("{} min {:02} s left", seconds / 60, seconds % 60);
  return fmt::format("{} h {:02} min left", seconds / 3600, seconds / 60 % 60);
}

// A failure is ignored: a closed terminal is no reason to abandon the images.
void write(std::string_view text, std::FILE* to) {
  std::fwrite(text.data(), 1, text.size(), to);
  std::fflush(to);
}

}  // namespace

std::string progress_bar(const ProgressState& state, int columns) {
  const auto count = static_cast<double>(state.input_count);
  const double done = state.inputs_done > 0 ? std::min(state.inputs_done, count) : 0;
  const double fraction = count > 0 ? done / count : 0;
  const double rate = state.elapsed_s > 0 ? state.bytes_read / state.elapsed_s : 0;
  // Fixed widths stop the bar from jittering as the figures change.
  const std::string total = std::to_string(state.input_count);
  std::string line = fmt::format("{:3.0f}%  {:{}.0f}/{}  {:5.0f} MB/s  {:<16}",
                                 std::floor(100 * fraction), std::floor(done), total.size(), total,
                                 rate * 1e-6, time_left(fraction, state.elapsed_s));

  constexpr int least_cells = 8;
  const int room = std::max(columns - 1, 0);
  const int cells = room - static_cast<int>(line.size() + std::string_view("[] ").size());
  if (cells >= least_cells) {
    const std::string filled(static_cast<std::size_t>(fraction * cells), '#');
    line = fmt::format("[{:-<{}}] {}", filled, cells, line);
  }
  return line.substr(0, std::min<std::size_t>(room, line.find_last_not_of(' ') + 1));
}

Progress::Progress(std::FILE* out, std::size_t input_count)
    : out_(out), input_count_(input_count), shows_bar_(can_redraw(out)) {}

Progress::~Progress() {
  if (!bar_.empty()) write(erase_line, out_);
}

void Progress::print(std::string_view lines, std::FILE* to) {
  if (lines.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!bar_.empty()) write(erase_line, out_);
  write(fmt::format("{}{}", lines, lines.ends_with('\n') ? "" : "\n"), to);
  write(bar_, out_);
}

void Progress::set_fraction(double inputs_done, std::uint64_t bytes_read) {
  if (!shows_bar_) return;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < next_redraw_) return;
  next_redraw_ = now + redraw_interval;
  const std::chrono::duration<double> elapsed = now - start_;
  bar_ = progress_bar({inputs_done, input_count_, bytes_read, elapsed.count()}, columns_of(out_));
  write(fmt::format("{}{}", erase_line, bar_), out_);
}

}  // namespace uvflow
