#include "apps/console.hpp"

#include <fmt/format.h>

#include "apps/signals.hpp"

namespace uvflow {

BatchObserver Console::observer(std::string devices, std::function<std::uint64_t()> bytes_read) {
  return {[this, devices = std::move(devices)](std::size_t input_count) {
            // Until now there was nothing to clear up, and a signal could end a list that never
            // comes.
            catch_signals();
            if (!quiet_) progress_.emplace(stdout, input_count).print("Imaging on " + devices);
          },
          [this](const InputOutcome& outcome) { show(outcome); },
          [this, bytes_read = std::move(bytes_read)](double done) {
            if (progress_) progress_->set_fraction(done, bytes_read());
          },
          [] { return stop_signal() != 0; }};
}

void Console::show(const InputOutcome& outcome) {
  if (outcome.status() == Status::stopped) return;
  if (outcome.status() != Status::failed) {
    if (progress_) progress_->print(describe(outcome));
  } else if (progress_) {
    progress_->print(complaint(input_label(outcome), outcome.result.error), stderr);
  } else {
    complain(input_label(outcome), outcome.result.error);
  }
}

int Console::finish(const RunReport& report) {
  progress_.reset();
  for (const std::string& error : report.unsaved) complain("", error);
  const std::size_t failed = report.count(Status::failed);
  const std::size_t stopped = report.count(Status::stopped);
  if (!quiet_ && failed < report.outcome_count()) {
    const std::string counts = describe_counts(report);
    const std::string text =
        '\n' + timing_table(report) + (counts.empty() ? "" : '\n' + counts + ".\n");
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }
  int status = failed + stopped > 0 || !report.unsaved.empty() ? exit_some_failed : exit_success;
  for (const WorkerSummary& worker : report.workers) {
    if (worker.failure.empty()) continue;
    complain(worker.device + " became unusable", worker.failure);
    status = exit_device_unusable;
  }
  if (stop_signal() == 0 || stopped == 0) return status;
  complain("", "stopped by a signal; add --resume to carry on");
  return exit_signalled + stop_signal();
}

std::string describe_device(const std::string& name, const std::string& gpu_refusal) {
  return gpu_refusal.empty() ? name : fmt::format("{} (no GPU: {})", name, gpu_refusal);
}

}  // namespace uvflow
