#pragma once

#include "apps/commands.hpp"
#include "io/report/progress.hpp"

namespace uvflow {

// The batch's and the pipelines' settings, with what the reports need of them.
ImageCommand with_report_settings(ImageCommand command);

// What `image` does around the imaging itself: its checks, its words and its reports.
class ImageRun {
 public:
  // Lists the inputs. Throws Error for a command that is refused.
  explicit ImageRun(const ImageCommand& command) : ImageRun(command, listed(command)) {}
  ImageRun(const ImageCommand& command, std::vector<BatchInput> inputs);

  [[nodiscard]] const std::vector<BatchInput>& inputs() const { return inputs_; }

  // Says what the run is on, and returns the observer that shows its progress.
  BatchObserver start(const std::string& devices, std::function<std::uint64_t()> bytes_read);

  // Prints the summary, saves the reports and returns the exit status.
  int finish(const RunReport& report);

 private:
  static std::vector<BatchInput> listed(const ImageCommand& command);
  void show(const InputOutcome& outcome);

  const ImageCommand& command_;
  std::vector<BatchInput> inputs_;
  std::optional<Progress> progress_;
};

// Its name and, if the CPU was chosen for want of a GPU, why.
std::string describe_device(const Pipeline& imager);

}  // namespace uvflow
