#include "io/batch/worker.hpp"

#include <deque>
#include <future>
#include <utility>

#include "io/batch/job_sink.hpp"
#include "io/batch/mask_fitting.hpp"
#include "io/batch/parts.hpp"
#include "io/batch/reporter.hpp"
#include "io/batch/slices.hpp"
#include "io/report/preview.hpp"
#include "kernels/error.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

// Enough to keep several cores inflating gzip, which also bounds the temporary space that takes.
constexpr int max_opened_ahead = 16;
constexpr int max_read_ahead = 4;

class Worker {
 public:
  Worker(Pipeline& imager, std::span<const BatchInput> inputs, const BatchSettings& settings,
         Dispatcher& dispatcher)
      : imager_(imager),
        dispatcher_(dispatcher),
        pool_(imager.threads()),
        context_{inputs, settings, dispatcher, pool_, [this] { stop_if_asked(); }},
        openers_(std::min(imager.threads(), max_opened_ahead)),
        readers_(std::min(imager.threads(), max_read_ahead)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { imager_.wait(); }

  RunReport run() {
    // A failed device would fail every input at once, leaving none for the others.
    while (imager_.device_failure().empty() && open_ahead()) {
      Opening next = std::move(opening_.front());
      opening_.pop_front();
      read_ahead();
      // Some observers can learn of a stop only on this thread.
      while (next.jobs.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        std::ignore = dispatcher_.is_stopping();
      }
      run_task(next.task, next.jobs.get());
    }
    for (const Opening& opening : opening_) dispatcher_.give_back(opening.task);
    return report_of(imager_, job_count_);
  }

 private:
  struct Opening {
    Task task;
    std::future<std::vector<OpenedJob>> jobs;
    bool is_read_ahead = false;
  };

  // A job under way, which its sink and its completion share.
  struct Running {
    Job job;
    CubePart part;
    std::shared_ptr<void> read_ahead;
  };

  void stop_if_asked() const {
    if (dispatcher_.is_stopping()) throw Error(std::string(stopped_error));
  }

  // Returns whether there is a task in hand.
  bool open_ahead() {
    if (imager_.is_serial()) imager_.wait();
    const std::size_t ahead = imager_.is_serial() ? 0 : openers_.size();
    while (opening_.size() <= ahead) {
      const std::optional<Task> task = dispatcher_.take(opening_.size());
      if (!task) break;
      opening_.push_back({*task, openers_.submit([this, task] {
                            std::vector<OpenedJob> jobs;
                            imager_.time_on_host(Stage::open, "opener",
                                                 [&] { jobs = open_jobs(*task, context_); });
                            return jobs;
                          })});
    }
    return !opening_.empty();
  }

  void read_ahead() {
    for (std::size_t i = 0; i < std::min<std::size_t>(opening_.size(), max_read_ahead); ++i) {
      Opening& opening = opening_[i];
      if (std::exchange(opening.is_read_ahead, true)) continue;
      opening.jobs = readers_.submit([this, opened = std::move(opening.jobs)]() mutable {
        std::vector<OpenedJob> jobs = opened.get();
        for (OpenedJob& job : jobs) read_ahead(job);
        return jobs;
      });
    }
  }

  void read_ahead(OpenedJob& opened) {
    if (opened.job.outcome.status() != Status::ok || opened.job.slice) return;
    // A fault is left for the job to meet and to report.
    error_of([&] {
      std::visit(
          [&](auto& input) { opened.read_ahead = imager_.read_ahead(input, opened.job.settings); },
          opened.input);
    });
  }

  void run_task(const Task& task, std::vector<OpenedJob> jobs) {
    double reported = 0;
    const auto advance_to = [&](double fraction) {
      dispatcher_.advance((fraction - std::exchange(reported, fraction)) / task.share.count);
    };
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      Job& job = jobs[i].job;
      if (job.outcome.status() == Status::ok) {
        submit(jobs[i], [&](double fraction) { advance_to((i + fraction) / jobs.size()); });
      } else {
        conclude(job);
      }
    }
    advance_to(1);
  }

  void submit(OpenedJob& opened, const std::function<void(double)>& on_progress) {
    ++job_count_;
    const auto running = std::make_shared<Running>();
    std::shared_ptr<ImageSink> sink;
    const std::string error = error_of([&] {
      running->job = opened.job;
      running->read_ahead = std::move(opened.read_ahead);
      stop_if_asked();
      if (const auto& mask = context_.settings.options.mask; !mask.empty())
        fit_mask(mask, opened, imager_, pool_);
      if (opened.job.slice) prepare_slice(opened, running->job.cube);
      sink = std::make_shared<JobSink>(running->job, context_, running->part);
    });
    if (!error.empty()) return complete(*running, {.error = error});

    Destination destination{
        std::move(sink),
        [this, running](JobResult result) { complete(*running, std::move(result)); },
        [&](double fraction) {
          stop_if_asked();
          on_progress(fraction);
        }};
    std::visit(
        [&](const auto& input) {
          imager_.submit(input, opened.job.settings, std::move(destination));
        },
        opened.input);
  }

  void prepare_slice(OpenedJob& opened, CubeOutput& cube) {
    narrow_to_slice(opened, imager_, pool_);
    for (const auto& [product, path] : cube.paths) {
      cube.shared_files[path] = dispatcher_.share_file(opened.job.id, path);
    }
  }

  void complete(Running& running, JobResult result) {
    Job& job = running.job;
    if (!job.slice) {
      job.outcome.result = std::move(result);
      return conclude(job);
    }
    result.shape = whole_shape(result.shape, *job.slice);
    std::vector<CubePart> parts = dispatcher_.gather(
        job.id, {job.slice->frames, std::move(result), std::move(running.part.tally)},
        job.slice->share.count);
    if (parts.empty()) return;
    job.outcome.result.error = error_of([&] {
      imager_.time_on_host(Stage::publish, "writer",
                           [&] { job.outcome.result = publish_parts(job.cube, std::move(parts)); });
    });
    conclude(job);
  }

  void conclude(Job& job) {
    InputOutcome& outcome = job.outcome;
    std::vector<Preview> kept;
    if (outcome.result.error.empty()) {
      for (const auto& [product, path] : job.cube.paths) outcome.outputs.push_back(path.string());
      const std::string error = error_of([&] {
        for (const auto& [product, path] : job.cube.paths) preview(job, product, kept);
      });
      if (!error.empty()) outcome.result.error = "imaged, but without its preview: " + error;
    }
    dispatcher_.conclude(job.id, std::move(outcome), std::move(kept));
  }

  // Nothing ties a PNG to its cube, so a skipped job's is made again too.
  void preview(Job& job, Product product, std::vector<Preview>& kept) {
    const bool is_kept =
        previews_for(context_.settings.options.reports) > 0 && dispatcher_.wants_preview();
    const bool is_written = job.previews.contains(product);
    if (!is_kept && !is_written) return;
    const std::filesystem::path& cube = job.cube.paths.at(product);
    std::string png;
    imager_.time_on_host(Stage::preview, "writer", [&] {
      png = render_preview(cube);
      if (is_written) write_whole_file(job.previews.at(product), png, job.cube.existing);
    });
    if (is_written) job.outcome.outputs.push_back(job.previews.at(product).string());
    if (is_kept) kept.push_back({cube.filename().string(), std::move(png)});
  }

  Pipeline& imager_;
  Dispatcher& dispatcher_;
  std::size_t job_count_ = 0;
  std::deque<Opening> opening_;
  ThreadPool pool_;
  JobContext context_;
  ThreadPool openers_;  // these two are last, as their tasks use the rest
  ThreadPool readers_;
};

}  // namespace

RunReport report_of(Pipeline& imager, std::size_t job_count) {
  RunReport report{version, imager.device_name(), imager.streams(), imager.buffers(),
                   imager.timings()};
  report.workers = {{report.device, imager.device_failure(), job_count, report.timings.wall_ms,
                     report.timings.bottleneck}};
  return report;
}

void work_on_batch(std::size_t worker, Pipeline& imager, std::span<const BatchInput> inputs,
                   const BatchSettings& settings, Dispatcher& dispatcher) {
  imager.restart_timings(spans_for(settings.options.reports));
  RunReport report = Worker(imager, inputs, settings, dispatcher).run();
  dispatcher.retire(worker, std::move(report));
}

}  // namespace uvflow
