#include "io/batch/ledger.hpp"

#include "io/report/merge.hpp"

namespace uvflow {
namespace {

// Outcomes are held back, so that they are reported in the order of their inputs.
constexpr std::size_t max_held_outcomes = 512;

std::filesystem::path prepared_folder(const BatchSettings& settings) {
  require_writable(settings.folder);
  if (settings.options.resume) remove_leftovers(settings.folder);
  return settings.folder;
}

}  // namespace

Ledger::Ledger(std::span<const BatchInput> inputs, const BatchSettings& settings,
               const BatchObserver& observer, std::size_t worker_count)
    : inputs_(inputs),
      settings_(settings),
      observer_(observer),
      shares_(divide_up(worker_count, std::max<std::size_t>(inputs.size(), 1))),
      reporter_(settings.options, inputs, settings.folder),
      names_(prepared_folder(settings), inputs),
      workers_(worker_count) {
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (std::size_t share = 0; share < shares_; ++share)
      tasks_.push_back({input, {share, shares_}});
  }
}

std::optional<Task> Ledger::take(std::size_t held) {
  if (is_stopping()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  // Twice an even share is kept back, because inputs and devices differ in speed.
  if (tasks_.size() <= 2 * held * (workers_.size() - 1)) return std::nullopt;
  const Task task = tasks_.front();
  tasks_.pop_front();
  return task;
}

void Ledger::give_back(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_front(task);
}

void Ledger::advance(double inputs) {
  std::unique_lock lock(mutex_);
  inputs_done_ = std::min<double>(inputs_done_ + inputs, inputs_.size());
  const double done = inputs_done_;
  lock.unlock();
  observer_.on_progress(done);
}

std::filesystem::path Ledger::claim(JobId job, std::string field, std::string suffix) {
  return names_.claim(inputs_[job.first].stem, field, suffix, job);
}

std::filesystem::path Ledger::share_file(JobId job, std::filesystem::path output) {
  const std::lock_guard lock(mutex_);
  // Whether an output may be replaced is settled by the worker that publishes it.
  return shared_[job]
      .files.try_emplace(output, output, Existing::overwrite)
      .first->second.partial_path();
}

std::vector<CubePart> Ledger::gather(JobId job, CubePart part, std::size_t count) {
  const std::lock_guard lock(mutex_);
  SharedCube& cube = shared_[job];
  cube.parts.push_back(std::move(part));
  cube.is_gathered = cube.parts.size() == count;
  return cube.is_gathered ? std::move(cube.parts) : std::vector<CubePart>{};
}

bool Ledger::wants_preview() {
  const std::lock_guard lock(mutex_);
  return previews_promised_++ < previews_for(settings_.options.reports);
}

void Ledger::conclude(JobId job, InputOutcome outcome, std::vector<Preview> previews) {
  std::unique_lock lock(mutex_);
  if (const auto cube = shared_.find(job); cube != shared_.end() && cube->second.is_gathered) {
    shared_.erase(cube);
  }
  // A stopped worker may not know yet which field of a shared input would have been its own.
  if (outcome.status() == Status::stopped && shares_ > 1) return mark_stopped(job.first);
  // Each worker with a share of an input reports a fault that they all meet. The worst news stands.
  const auto [entry, is_new] = outcomes_.try_emplace(job, outcome);
  if (!is_new) {
    if (entry->second.status() == Status::failed || outcome.status() != Status::failed) return;
    entry->second = outcome;
  }
  for (Preview& preview : previews) previews_.emplace(job, std::move(preview));
  if (shares_ == 1 && outcomes_.size() > max_held_outcomes) {
    reporter_.add(std::move(outcomes_.extract(outcomes_.begin()).mapped()));
  }
  lock.unlock();
  observer_.on_outcome(outcome);
}

void Ledger::retire(std::size_t worker, RunReport report) {
  const std::lock_guard lock(mutex_);
  workers_.at(worker) = std::move(report);
}

RunReport Ledger::close() {
  for (const auto& [job, cube] : shared_) {
    if (!outcomes_.contains(job)) mark_stopped(job.first);
  }
  shared_.clear();
  for (const Task& task : tasks_) mark_stopped(task.input);
  // A run that was being killed as this one began has let go of its files by now.
  if (settings_.options.resume) remove_leftovers(settings_.folder);
  RunReport report = merge_workers(std::move(workers_));
  for (auto& [job, outcome] : outcomes_) reporter_.add(std::move(outcome));
  for (auto& [job, preview] : previews_) report.previews.push_back(std::move(preview));
  return reporter_.finish(std::move(report));
}

void Ledger::mark_stopped(std::size_t input) {
  const JobId after_every_field{input, SIZE_MAX};
  outcomes_.try_emplace(after_every_field,
                        InputOutcome{.input = inputs_[input].path.string(),
                                     .result = {.error = std::string(stopped_error)}});
}

}  // namespace uvflow
