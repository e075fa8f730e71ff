// The C++ interface. Failures throw Error, which leaves the imager usable, unless it is a
// DeviceError.
#pragma once

#include "uvflow/feed.hpp"
#include "uvflow/files.hpp"
#include "uvflow/prediction.hpp"
#include "uvflow/simulation.hpp"

namespace uvflow {

UVFLOW_API const char* library_version();

// A cudaStream_t, whose null is the default stream.
struct CudaStream {
  void* handle = nullptr;
};
// A call that is given none is ordered on the default stream if any array is in device memory.
using OptionalStream = std::optional<CudaStream>;

// Work that is under way. Unless it is ordered on a stream, its destructor waits for it.
class JobHandle {
 public:
  class State;
  explicit JobHandle(std::unique_ptr<State> state);
  UVFLOW_API JobHandle(JobHandle&&) noexcept;
  UVFLOW_API JobHandle& operator=(JobHandle&&) noexcept;
  UVFLOW_API ~JobHandle();

  [[nodiscard]] UVFLOW_API bool is_done() const;
  // Throws if the job failed. A failure that nobody asks for is thrown by the imager's next call.
  UVFLOW_API Result wait();

 private:
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

class Imager;
class Session;

// Takes files, folders and @lists, and hands each to an imager as it becomes free. A failure of an
// input or a device is in the report, and the rest are still imaged: see require_success.
UVFLOW_API RunReport image_files(std::span<Imager> imagers, const std::vector<std::string>& inputs,
                                 const std::filesystem::path& folder,
                                 const ImageSettings& settings = {},
                                 const FileOptions& options = {},
                                 const BatchObserver& observer = {});

// Holds a device, with the streams, buffers and transform plans that its calls share. Calls from
// several threads take turns. Jobs and feeds may outlive it.
class Imager {
 public:
  UVFLOW_API explicit Imager(const PipelineSettings& settings = {});
  UVFLOW_API Imager(Imager&&) noexcept;
  UVFLOW_API Imager& operator=(Imager&&) noexcept;
  UVFLOW_API ~Imager();  // completes its jobs, unless a feed still holds the device

  [[nodiscard]] UVFLOW_API const std::string& device_name() const;
  // Why the CPU was chosen, if the choice was left to the imager.
  [[nodiscard]] UVFLOW_API const std::string& gpu_refusal() const;

  // Starts after the work now on the stream, whose later work will wait for the images. The arrays
  // must last until then, and images in pageable memory are ready only when the job is done.
  // CLEAN holds the calling thread until its last cycle.
  UVFLOW_API JobHandle enqueue(const Planes& planes, const ImageSettings& settings,
                               const Images& images, OptionalStream stream = {});
  UVFLOW_API JobHandle enqueue(const Visibilities& visibilities, const ImageSettings& settings,
                               const Images& images, OptionalStream stream = {});

  Result image(const Planes& planes, const ImageSettings& settings, const Images& images,
               OptionalStream stream = {}) {
    return enqueue(planes, settings, images, stream).wait();
  }
  Result image(const Visibilities& visibilities, const ImageSettings& settings,
               const Images& images, OptionalStream stream = {}) {
    return enqueue(visibilities, settings, images, stream).wait();
  }

  // Predicts into a packed complex64 array of `visibility_shape`, in the stream's order likewise.
  // The calling thread waits for the baselines to be measured.
  UVFLOW_API JobHandle enqueue(const ModelImage& model, const Sampling& sampling,
                               const PredictionSettings& settings, const MutableView& values,
                               OptionalStream stream = {});

  Result predict(const ModelImage& model, const Sampling& sampling,
                 const PredictionSettings& settings, const MutableView& values,
                 OptionalStream stream = {}) {
    return enqueue(model, sampling, settings, values, stream).wait();
  }

  // Looks at the data, and fills in whichever of the size, pixel and polarisation are left out.
  UVFLOW_API ImageSettings choose_settings(const Visibilities& visibilities,
                                           ImageSettings settings = {}, OptionalStream stream = {});

  // Every slot is like `model`, whose views need no data: see View::of. Feeds do not CLEAN.
  UVFLOW_API Feed open_feed(const Planes& model, const ImageSettings& settings, Consumer consumer,
                            int slots = 3);
  UVFLOW_API Feed open_feed(const Visibilities& model, const ImageSettings& settings,
                            Consumer consumer, int slots = 3);

  // The function of that name, on this imager alone.
  RunReport image_files(const std::vector<std::string>& inputs, const std::filesystem::path& folder,
                        const ImageSettings& settings = {}, const FileOptions& options = {},
                        const BatchObserver& observer = {}) {
    return uvflow::image_files({this, 1}, inputs, folder, settings, options, observer);
  }

  // Writes a new UVFITS into the folder. A failure is in the report likewise.
  UVFLOW_API RunReport predict_file(const std::filesystem::path& model,
                                    const std::filesystem::path& observation,
                                    const std::filesystem::path& folder,
                                    const PredictionSettings& settings = {},
                                    const PredictionOptions& options = {},
                                    const BatchObserver& observer = {});

  // Until every job is done.
  UVFLOW_API void wait();
  // Waits, and reports on everything since the imager was created, or last began a run on files.
  UVFLOW_API Timings timings();
  // Of files and pageable arrays, so far. It never waits, so an observer may call it.
  [[nodiscard]] UVFLOW_API std::uint64_t bytes_read() const;

 private:
  friend RunReport image_files(std::span<Imager>, const std::vector<std::string>&,
                               const std::filesystem::path&, const ImageSettings&,
                               const FileOptions&, const BatchObserver&);
  [[nodiscard]] const std::shared_ptr<Session>& session() const;

  std::shared_ptr<Session> session_;
};

// Unless the settings give numbers, they share the cores, and the memory of any device that they
// have in common. The settings' own device is not used.
UVFLOW_API std::vector<Imager> open_imagers(const DeviceList& devices,
                                            const PipelineSettings& settings = {});

// Restoring a thread's current GPU starts CUDA on GPU 0 if the thread had chosen none. A program
// that uses CUDA only through uvflow calls this first, to be spared that.
UVFLOW_API void stop_restoring_current_gpu();

}  // namespace uvflow
