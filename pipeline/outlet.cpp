#include "pipeline/outlet.hpp"

#include <fmt/format.h>

#include <utility>

#include "kernels/error.hpp"
#include "pipeline/patience.hpp"

namespace uvflow {

class Outlet::Job {
 public:
  std::shared_ptr<ImageSink> sink;
  Completion completion;
  CubeShape shape;
  bool has_weights = false;
  OutputSlot* undelivered = nullptr;  // the driving thread's

  std::uint64_t non_finite_cells = 0, blank_planes = 0;  // the writer's

  // Under the outlet's mutex.
  std::deque<std::function<void()>> steps;
  bool has_writer = false;
  std::string error;
};

OutputSlot::OutputSlot(Device& device)
    : device_pixels(device),
      host_pixels(device, MemorySpace::pinned),
      device_summaries(device),
      host_summaries(device, MemorySpace::pinned),
      downloaded(device.backend().make_event(EventUse::short_wait)) {}

Outlet::Outlet(Device& device, int threads, bool serial)
    : device_(device), serial_(serial), writers_(threads) {}

std::shared_ptr<Outlet::Job> Outlet::open(std::shared_ptr<ImageSink> sink, Completion completion) {
  return std::make_shared<Job>(Job{std::move(sink), std::move(completion)});
}

void Outlet::begin(const std::shared_ptr<Job>& job, const CubeShape& shape, bool has_weights) {
  job->shape = shape;
  job->has_weights = has_weights;
  post(job, [this, &job = *job] {
    attempt(job, [&] {
      Profiler& profiler = device_.profiler();
      const HostTimer timer(profiler, profiler.thread_lane("writer"), {Stage::publish});
      job.sink->begin(job.shape);
    });
  });
}

PendingImages Outlet::acquire(Job& job, const ImageBatch& batch, std::size_t depth) {
  {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return slots_.size() - free_slots_.size() < depth; };
    if (!has_room()) {
      const HostTimer timer = device_.time({Stage::wait_output});
      changed_.wait(lock, has_room);
    }
    if (!job.error.empty()) throw Error(job.error);
    if (free_slots_.empty()) free_slots_.push_back(&slots_.emplace_back(device_));
    job.undelivered = free_slots_.back();
    free_slots_.pop_back();
  }
  OutputSlot& slot = *job.undelivered;
  const std::size_t pixels = job.shape.pixel_count();
  const std::size_t summaries = batch.product == Product::visibilities ? 0 : batch.frame_count;
  PendingImages images{batch, nullptr, pixels, slot.device_summaries.reserve(summaries), &slot};
  const std::optional<ImageMemory> memory = job.sink->memory(batch.product);
  if (memory && (memory->space == MemorySpace::device || device_.info().shares_host_memory)) {
    images.stays_on_gpu = !device_.info().shares_host_memory;
    images.frame_stride = pixels * job.shape.pols.size();
    images.pixels =
        memory->pixels + batch.first_frame * images.frame_stride + batch.pol_index * pixels;
  } else {
    images.pixels = slot.device_pixels.reserve(batch.frame_count * pixels).data();
  }
  return images;
}

void Outlet::deliver(const std::shared_ptr<Job>& job, const PendingImages& images, Lane& lane) {
  OutputSlot& slot = *images.slot;
  ImageBatch batch = images.batch;
  const bool shared = device_.info().shares_host_memory;
  const std::size_t pixels = job->shape.pixel_count();

  std::span<const float> left_on_device;  // for the writer to fetch
  float* host = images.pixels;
  std::size_t host_stride = pixels;
  if (const std::optional<ImageMemory> memory = job->sink->memory(batch.product)) {
    host_stride = pixels * job->shape.pols.size();
    host = memory->pixels + batch.first_frame * host_stride + batch.pol_index * pixels;
  } else if (!shared && !serial_ && batch.frame_count == 1 &&
             pixels > 2 * PieceDownloader::piece_pixels && job->sink->takes_pieces(batch.product)) {
    left_on_device = {images.pixels, pixels};
  } else {
    if (!shared) host = slot.host_pixels.reserve(batch.frame_count * pixels).data();
    batch.pixels = {host, batch.frame_count * pixels};
  }
  const std::span summaries =
      shared ? images.summaries : slot.host_summaries.reserve(images.summaries.size());
  Copy copy = copy_of<float>({images.pixels, pixels}, host, batch.frame_count, images.frame_stride,
                             host_stride);
  // Only a sink's own pinned memory is known to be within reach of kernels.
  if (batch.pixels.empty()) copy.spread_over_ns = images.download_ns;

  Lane& download = device_.download();
  download.follow(lane);
  const Copy summary_copy = copy_of<FrameSummary>(images.summaries, summaries.data());
  if (left_on_device.empty() && !images.stays_on_gpu) {
    download.run({Stage::download, job->shape.pols[batch.pol_index], copy.bytes_moved()},
                 {copy, summary_copy});
  } else {
    download.enqueue(summary_copy);
  }
  download.record(*slot.downloaded);

  job->undelivered = nullptr;
  post(job, [this, &job = *job, &slot, batch, summaries, left_on_device] {
    // Even a failed job waits, as the slot must not be used again while it is being filled.
    try {
      slot.downloaded->wait();
    } catch (const Error& error) {
      note_device_failure(error.what());
      const std::lock_guard lock(mutex_);
      job.error = error.what();
    }
    attempt(job, [&] { write(job, batch, summaries, left_on_device); });
    release(&slot);
  });
}

void Outlet::close(const std::shared_ptr<Job>& job, JobResult result, Amendment amend) {
  if (job->undelivered != nullptr) release(std::exchange(job->undelivered, nullptr));
  post(job, [this, &job = *job, result = std::move(result), amend = std::move(amend)]() mutable {
    Profiler& profiler = device_.profiler();
    if (result.error.empty()) {
      attempt(job, [&] {
        const HostTimer timer(profiler, profiler.thread_lane("writer"), {Stage::publish});
        if (amend) amend(result);
        job.sink->finish();
      });
      const std::lock_guard lock(mutex_);
      result.error = job.error;
    }
    job.sink.reset();
    result.shape = job.shape;
    result.non_finite_cells = job.non_finite_cells;
    result.blank_planes = job.blank_planes;
    std::exchange(job.completion, nullptr)(std::move(result));
  });
}

void Outlet::wait_until_idle() {
  std::unique_lock lock(mutex_);
  if (busy_jobs_ == 0) return;
  const HostTimer timer = device_.time({Stage::wait_output});
  lock.unlock();
  if (!device_.info().shares_host_memory) stay_awake_for([&] { return busy_jobs_ == 0; });
  lock.lock();
  changed_.wait(lock, [&] { return busy_jobs_ == 0; });
}

void Outlet::note_device_failure(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (device_failure_.empty()) device_failure_ = message;
}

std::string Outlet::device_failure() const {
  const std::lock_guard lock(mutex_);
  return device_failure_;
}

// A file takes writes no faster from several threads, so each job has one writer at a time.
void Outlet::post(const std::shared_ptr<Job>& job, std::function<void()> step) {
  const std::lock_guard lock(mutex_);
  job->steps.push_back(std::move(step));
  if (std::exchange(job->has_writer, true)) return;
  ++busy_jobs_;
  writers_.post([this, job] { work_on(*job); });
}

void Outlet::work_on(Job& job) {
  std::unique_lock lock(mutex_);
  while (!job.steps.empty()) {
    const std::function<void()> step = std::move(job.steps.front());
    job.steps.pop_front();
    lock.unlock();
    step();
    lock.lock();
  }
  job.has_writer = false;
  --busy_jobs_;
  changed_.notify_all();
}

// Runs the step unless the job has failed, and keeps its error if it fails now.
void Outlet::attempt(Job& job, const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  if (!job.error.empty()) return;
  lock.unlock();
  try {
    step();
  } catch (const std::exception& error) {
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) note_device_failure(error.what());
    lock.lock();
    job.error = error.what();
  }
}

void Outlet::write(Job& job, ImageBatch batch, std::span<const FrameSummary> summaries,
                   std::span<const float> left_on_device) {
  std::vector<double> weight_sums;
  for (const FrameSummary& summary : summaries) {
    if (const double sum = summary.weight_sum; sum > 0 && (sum < 1e-30 || sum > 1e30)) {
      throw Error(fmt::format(
          "the weights sum to {:g}, too far from 1 for single precision: scale them", sum));
    }
    if (job.has_weights && batch.product <= Product::psf) weight_sums.push_back(summary.weight_sum);
    if (job.sink->byte_order() == ByteOrder::big_endian)
      batch.pixel_bits = batch.pixel_bits.value_or(0) + summary.pixel_bits;
    job.non_finite_cells += summary.non_finite_cells;
    if (job.has_weights && batch.product == Product::dirty && !(summary.weight_sum > 0))
      ++job.blank_planes;
  }
  batch.weight_sums = weight_sums;
  if (!left_on_device.empty()) {
    write_pieces(job, batch, left_on_device);
    return job.sink->write(batch);
  }
  Profiler& profiler = device_.profiler();
  const HostTimer timer(profiler, profiler.thread_lane("writer"),
                        {Stage::write, job.shape.pols[batch.pol_index], batch.pixels.size_bytes()});
  job.sink->write(batch);
}

void Outlet::write_pieces(Job& job, ImageBatch batch, std::span<const float> on_device) {
  Profiler& profiler = device_.profiler();
  const int lane = profiler.thread_lane("writer");
  std::unique_ptr<PieceDownloader> downloader;
  if (const std::lock_guard lock(mutex_); !idle_downloaders_.empty()) {
    downloader = std::move(idle_downloaders_.back());
    idle_downloaders_.pop_back();
  }
  if (!downloader) {
    const HostTimer timer(profiler, lane, {Stage::plan});
    downloader = std::make_unique<PieceDownloader>(device_.backend(), profiler);
  }
  const Pol pol = job.shape.pols[batch.pol_index];
  downloader->run(on_device, pol, [&](std::size_t first_pixel, std::span<const float> piece) {
    const HostTimer timer(profiler, lane, {Stage::write, pol, piece.size_bytes()});
    batch.pixels = piece;
    job.sink->write_piece(batch, first_pixel);
  });
  const std::lock_guard lock(mutex_);
  idle_downloaders_.push_back(std::move(downloader));
}

void Outlet::release(OutputSlot* slot) {
  const std::lock_guard lock(mutex_);
  free_slots_.push_back(slot);
  changed_.notify_all();
}

}  // namespace uvflow
