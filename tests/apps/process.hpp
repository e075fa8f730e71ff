#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <utility>
#include <vector>

#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {

struct Outcome {
  int status;  // -1 if a signal killed it, and 127 if there is no such program
  std::string out, err;
};

// The program of that name that lies beside this test.
inline std::string built(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

// A program run without a shell. Its output goes to a pipe of one page, so that it cannot get far
// ahead of a test that stops reading.
class Process {
 public:
  Process(const std::filesystem::path& folder, std::vector<std::string> words) {
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    if (pipe2(pipe_.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
    fcntl(pipe_[1], F_SETPIPE_SZ, 4096);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    posix_spawn_file_actions_adddup2(&actions, pipe_[1], 1);
    posix_spawn_file_actions_addopen(&actions, 2, (own_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
    if (posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ) != 0) id_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(pipe_[1]);
  }
  ~Process() { close(pipe_[0]); }

  // Or to the end, if the words never come.
  void read_until(std::string_view words) {
    for (char letter = 0; !out_.ends_with(words) && read(pipe_[0], &letter, 1) == 1;)
      out_ += letter;
  }

  void send(int signal) const {
    if (id_ != 0) kill(id_, signal);
  }

  Outcome wait() {
    read_until(std::string(1, '\0'));
    int status = 127 << 8;
    if (id_ != 0) waitpid(std::exchange(id_, 0), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, out_, contents_of(own_ / "err")};
  }

 private:
  ScratchFolder own_;
  std::array<int, 2> pipe_{};
  pid_t id_ = 0;
  std::string out_;
};

}  // namespace uvflow::test
