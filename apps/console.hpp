#pragma once

#include "apps/commands.hpp"
#include "apps/progress.hpp"

namespace uvflow {

// What a run says while it goes, and when it ends.
class Console {
 public:
  explicit Console(bool quiet) : quiet_(quiet) {}

  // It shows the progress of a run on `devices`, and stops the run at a signal.
  BatchObserver observer(std::string devices, std::function<std::uint64_t()> bytes_read);

  // Prints the summary, and returns the exit status.
  int finish(const RunReport& report);

 private:
  void show(const InputOutcome& outcome);

  bool quiet_;
  std::optional<Progress> progress_;
};

// Its name and, if the CPU was chosen for want of a GPU, why.
std::string describe_device(const std::string& name, const std::string& gpu_refusal);

}  // namespace uvflow
