// What every in-memory benchmark shares: its memory, its clock and its check.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/thread_pool.hpp"
#include "pipeline/pipeline.hpp"

namespace uvflow::bench {

struct Options {
  PipelineSettings pipeline;
  int repeats = 7;
  std::uint64_t seed = 1;
  int size = 0;  // zero for the workload's own
  int polarisations = 0;
  bool predicts = false;      // visibilities from an image, not the reverse
  bool correlations = false;  // the input holds XX, YY, XY and YX, not Stokes parameters
};

struct Measurement {
  std::string device;
  std::vector<double> times_ms;       // one for each repeat, after a warm-up
  double error = 0;                   // relative L2, against a direct sum over some pixels
  std::size_t peak_device_bytes = 0;  // beyond the input and the images
  std::vector<double> link_ms;        // to move the same bytes both ways at once, with no imaging
  JobResult result;
  Timings timings;
};

// The caller's side of a job: arrays in one memory space.
class Arrays {
 public:
  explicit Arrays(const Options& options);

  template <typename T>
  std::span<T> allocate(MemorySpace space, std::size_t count) {
    owned_.push_back(backend_->allocate(space, count * sizeof(T)));
    return {reinterpret_cast<T*>(owned_.back().get()), count};
  }

  template <typename T>
  void copy(std::span<const T> from, T* to) {
    queue_->enqueue(copy_of(from, to));
    queue_->drain();
  }

  template <typename T>
  Records place(std::span<const T> values, std::size_t record_count, MemorySpace space) {
    const std::span<T> placed = allocate<T>(space, values.size());
    copy(values, placed.data());
    const std::size_t bytes = values.size_bytes() / record_count;
    return {.record_bytes = bytes,
            .memory = reinterpret_cast<std::byte*>(placed.data()),
            .memory_stride_bytes = bytes,
            .space = space};
  }

  Backend& backend() { return *backend_; }
  Queue& queue() { return *queue_; }

 private:
  std::unique_ptr<Backend> backend_;
  std::vector<Allocation> owned_;
  std::unique_ptr<Queue> queue_;
};

// Uniform in [-1, 1), from a seed.
std::vector<float> random_numbers(std::size_t count, std::uint64_t seed);

// Times `submit` and the wait for it by the host's clock, and divides by `units`.
Measurement measure(const Options& options, ImageMemory images, double units,
                    const std::function<void(Pipeline&, Destination)>& submit);

struct Comparison {
  double found, exact;
};

// The relative L2 error over `count` seeded indices below `size`.
double sampled_error(std::size_t size, std::size_t count,
                     const std::function<Comparison(std::size_t)>& compare);

Measurement run_planes(const Options& options, int size, std::size_t frames, MemorySpace space);
Measurement run_visibilities(const Options& options, const std::string& workload, bool wide);

// The error of a square, naturally weighted image of a simulated input, which has one frame.
double check_file(const std::string& input_path, const std::string& image_path, bool wide);

// Saves a workload's geometry for the peers, as native doubles: rows, channels, size, pixel in
// radians, each row's uvw in metres, and each channel's frequency.
void export_geometry(const Options& options, const std::string& workload, const std::string& path);

// The plain way to image planes, for comparison: CFITSIO reads, the device transforms, and CFITSIO
// writes, each in turn. Returns the time for each file.
std::vector<double> run_serial_baseline(const Options& options, std::span<const std::string> inputs,
                                        const std::string& folder);

}  // namespace uvflow::bench
