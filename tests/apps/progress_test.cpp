#include "apps/progress.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "io/fits/file.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// What a terminal of 60 columns receives from a run that draws the bar and then prints a line.
std::string sent_to_terminal(const char* type) {
  setenv("TERM", type, 1);
  const File screen(posix_openpt(O_RDWR | O_NOCTTY));
  const winsize size{.ws_row = 24, .ws_col = 60};
  EXPECT_EQ(unlockpt(screen.descriptor()), 0);
  EXPECT_EQ(ioctl(screen.descriptor(), TIOCSWINSZ, &size), 0);
  {
    const Stream out(fdopen(open(ptsname(screen.descriptor()), O_WRONLY | O_NOCTTY), "w"), fclose);
    Progress progress(out.get(), 4);
    progress.set_fraction(0, 0);
    progress.print("done");
  }
  std::string sent;
  for (char letter = 0; read(screen.descriptor(), &letter, 1) == 1;) sent += letter;
  return sent;
}

TEST(ProgressBar, ShowsRateAndTimeLeft) {
  EXPECT_EQ(progress_bar({2.5, 10, 3'000'000'000, 25}, 64),
            "[####---------------]  25%   2/10    120 MB/s  1 min 15 s left");
}

TEST(ProgressBar, GuessesNoTimeBeforeAnyProgress) {
  EXPECT_EQ(progress_bar({0, 3, 0, 5}, 80).find("left"), std::string::npos);
}

TEST(ProgressBar, NeverReachesTheLastColumn) {
  for (const ProgressState& state : {ProgressState{},
                                     {NAN, 1, 1, 1},
                                     {9, 5, 1, 1},
                                     {1e-300, 5, 1, 1},
                                     {1, 100000, UINT64_MAX, 1e-3}}) {
    for (std::size_t columns = 1; columns < 200; ++columns) {
      EXPECT_LT(progress_bar(state, columns).size(), columns);
    }
  }
}

TEST(Progress, KeepsTheBarBelowLinesAndClearsItAtTheEnd) {
  const std::string erase = "\r\x1b[K";
  const std::string bar = progress_bar({.input_count = 4}, 60);
  EXPECT_EQ(sent_to_terminal("xterm"), erase + bar + erase + "done\r\n" + bar + erase);
}

TEST(Progress, DrawsNoBarOnADumbTerminal) { EXPECT_EQ(sent_to_terminal("dumb"), "done\r\n"); }

TEST(Progress, GivesAFileOnlyWholeLinesFromEveryThread) {
  const ScratchFolder folder;
  const Stream out(std::fopen((folder / "log").c_str(), "w"), fclose);
  Progress progress(out.get(), 8);
  std::vector<std::jthread> threads;
  std::string expected;
  for (int i = 0; i < 8; ++i) {
    expected += "input\n  detail\n";
    threads.emplace_back([&progress, i] {
      progress.set_fraction(i, 100);
      progress.print("input\n  detail\n");
    });
  }
  threads.clear();
  EXPECT_EQ(contents_of(folder / "log"), expected);
}

}  // namespace
}  // namespace uvflow::test
