#pragma once

#include <functional>
#include <memory>

#include "pipeline/plane_input.hpp"
#include "pipeline/result.hpp"
#include "pipeline/settings.hpp"
#include "pipeline/sky_model.hpp"
#include "pipeline/survey.hpp"
#include "pipeline/timings.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow {

class Backend;
class Device;

// Of the images of these planes. Throws Error if the settings ask what the planes cannot give.
CubeShape cube_shape(const PlaneInput& input, const ImageSettings& settings);

// Where a job's images and news go.
struct Destination {
  std::shared_ptr<ImageSink> sink;
  // Called once, on another thread, after the sink has been finished or abandoned. Must not throw.
  std::function<void(JobResult)> on_done;
  // Called on the submitting thread, with the fraction of the job that is under way.
  std::function<void(double)> on_progress = [](double /*fraction*/) {};
};

// Runs jobs on one device, overlapping each with the next. One thread uses it at a time.
class Pipeline {
 public:
  // Throws DeviceError, saying why, if the device asked for is unusable.
  explicit Pipeline(const PipelineSettings& settings);
  Pipeline(const PipelineSettings& settings, std::unique_ptr<Backend> backend);
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();  // completes the jobs submitted

  [[nodiscard]] const std::string& device_name() const;
  // Why `automatic` chose the CPU, if it did.
  [[nodiscard]] const std::string& gpu_refusal() const;
  // Why no more jobs can run, or nothing. Any thread may ask.
  [[nodiscard]] std::string device_failure() const;
  // For callers that bring their own memory and streams.
  [[nodiscard]] Device& device();
  [[nodiscard]] int streams() const;
  [[nodiscard]] int buffers() const;
  [[nodiscard]] int threads() const;
  [[nodiscard]] bool is_serial() const;

  // Returns once the input has been read and the work enqueued; memory that the input points to
  // must last until the job is done. A failure is reported through `on_done`, and ends only its
  // job. Returns false if it has failed already.
  bool submit(const PlaneInput& input, const ImageSettings& settings, Destination destination);
  // The input has one field: see split_by_field.
  bool submit(const VisibilityInput& input, const ImageSettings& settings, Destination destination);
  // The adjoint of imaging, without weights or normalisation: every sample of every row, flagged or
  // not, goes to the sink as Product::visibilities. Of the settings only epsilon and corrects_w
  // count.
  bool predict(const VisibilityInput& input, const SkyModel& model, const ImageSettings& settings,
               Destination destination);
  // Any thread may have a small input read before it is submitted. Keep the result, which is null
  // if the input was left as it was, until the job is done. Throws what reading throws.
  std::shared_ptr<void> read_ahead(PlaneInput& input, const ImageSettings& settings);
  std::shared_ptr<void> read_ahead(VisibilityInput& input, const ImageSettings& settings);
  // Until every job submitted is done.
  void wait();

  Survey survey(const VisibilityInput& input, const ImageSettings& settings);

  // Runs `work` and charges its time to a stage, on a lane named after `role`. Any thread may.
  void time_on_host(Stage stage, std::string_view role, const std::function<void()>& work);
  [[nodiscard]] std::uint64_t bytes_read() const;
  [[nodiscard]] std::size_t peak_device_bytes() const;
  // Waits, and reports on everything since the imager was created or its timings were restarted.
  Timings timings();
  void restart_timings(std::size_t least_kept_spans);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace uvflow
