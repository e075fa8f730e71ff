// The way out: images are downloaded into pinned slots, and written while the device carries on.
#pragma once

#include <atomic>
#include <condition_variable>

#include "kernels/thread_pool.hpp"
#include "pipeline/device.hpp"
#include "pipeline/piece_downloader.hpp"
#include "pipeline/result.hpp"

namespace uvflow {

// Called once for each job, on a writer thread. It must not throw.
using Completion = std::function<void(JobResult)>;

// Adds to a result what the host could not know until the job's last image was made. It is called
// on a writer thread, and may throw Error.
using Amendment = std::function<void(JobResult&)>;

// Room for one batch of images, from the kernel that makes them until the sink has taken them.
struct OutputSlot {
  explicit OutputSlot(Device& device);

  Buffer<float> device_pixels, host_pixels;
  Buffer<FrameSummary> device_summaries, host_summaries;
  std::unique_ptr<Event> downloaded;
};

// Where a job's kernels are to put a batch.
struct PendingImages {
  ImageBatch batch;
  float* pixels = nullptr;
  std::size_t frame_stride = 0;
  std::span<FrameSummary> summaries;
  OutputSlot* slot = nullptr;
  bool stays_on_gpu = false;  // in the sink's own memory
  double download_ns = 0;  // that it may take, as uploads keep the link busy for that long anyway
};

class Outlet {
 public:
  // One job's calls to its sink, which are made in order and never at once.
  class Job;

  Outlet(Device& device, int threads, bool serial);

  std::shared_ptr<Job> open(std::shared_ptr<ImageSink> sink, Completion completion);
  void begin(const std::shared_ptr<Job>& job, const CubeShape& shape, bool has_weights);

  // Waits until fewer than `depth` slots are in use. Throws what the sink has thrown, so that a job
  // whose output is lost stops early.
  PendingImages acquire(Job& job, const ImageBatch& batch, std::size_t depth);
  // Downloads the images once `lane` has made them, and then has them written.
  void deliver(const std::shared_ptr<Job>& job, const PendingImages& images, Lane& lane);
  // Finishes the sink, unless the result or the sink has an error, and calls the completion.
  void close(const std::shared_ptr<Job>& job, JobResult result, Amendment amend);

  // Until every batch delivered has been written, and every job closed has completed.
  void wait_until_idle();
  // Keeps the first lasting failure. Any thread may call these two.
  void note_device_failure(const std::string& message);
  [[nodiscard]] std::string device_failure() const;

 private:
  void post(const std::shared_ptr<Job>& job, std::function<void()> step);
  void work_on(Job& job);
  void attempt(Job& job, const std::function<void()>& step);
  void write(Job& job, ImageBatch batch, std::span<const FrameSummary> summaries,
             std::span<const float> left_on_device);
  void write_pieces(Job& job, ImageBatch batch, std::span<const float> on_device);
  void release(OutputSlot* slot);

  Device& device_;
  bool serial_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<OutputSlot> slots_;
  std::vector<OutputSlot*> free_slots_;
  std::vector<std::unique_ptr<PieceDownloader>> idle_downloaders_;
  std::atomic<std::size_t> busy_jobs_ = 0;
  std::string device_failure_;
  ThreadPool writers_;
};

}  // namespace uvflow
