#pragma once

#include <deque>
#include <mutex>

#include "io/batch/batch.hpp"
#include "io/batch/dispatcher.hpp"
#include "io/batch/output_names.hpp"
#include "io/batch/reporter.hpp"

namespace uvflow {

// The one account of a batch: what is left to do, who writes which file, and how each job ended.
class Ledger final : public Dispatcher {
 public:
  // Throws Error if the folder or a report cannot be written.
  Ledger(std::span<const BatchInput> inputs, const BatchSettings& settings,
         const BatchObserver& observer, std::size_t worker_count);

  std::optional<Task> take(std::size_t held) override;
  void give_back(Task task) override;
  [[nodiscard]] bool is_stopping() override { return observer_.should_stop(); }
  void advance(double inputs) override;
  std::filesystem::path claim(JobId job, std::string field, std::string suffix) override;
  std::filesystem::path share_file(JobId job, std::filesystem::path output) override;
  std::vector<CubePart> gather(JobId job, CubePart part, std::size_t count) override;
  bool wants_preview() override;
  void conclude(JobId job, InputOutcome outcome, std::vector<Preview> previews) override;
  void retire(std::size_t worker, RunReport report) override;

  // Once every worker has retired. Inputs that none finished are reported as stopped.
  RunReport close();

 private:
  struct SharedCube {
    std::map<std::filesystem::path, OutputFile> files;
    std::vector<CubePart> parts;
    bool is_gathered = false;
  };

  void mark_stopped(std::size_t input);

  std::span<const BatchInput> inputs_;
  const BatchSettings& settings_;
  const BatchObserver& observer_;
  std::size_t shares_;  // of each input
  Reporter reporter_;
  OutputNames names_;
  std::mutex mutex_;
  std::deque<Task> tasks_;
  double inputs_done_ = 0;
  std::map<JobId, SharedCube> shared_;
  std::map<JobId, InputOutcome> outcomes_;  // those not yet reported
  std::multimap<JobId, Preview> previews_;
  std::size_t previews_promised_ = 0;
  std::vector<RunReport> workers_;
};

}  // namespace uvflow
