#include "pipeline/pipeline.hpp"

#include "kernels/error.hpp"
#include "pipeline/plane_job.hpp"
#include "pipeline/prediction_job.hpp"
#include "pipeline/read_ahead.hpp"
#include "pipeline/recipe.hpp"
#include "pipeline/visibility_job.hpp"

namespace uvflow {
namespace {

std::unique_ptr<Backend> open_backend(const PipelineSettings& settings, std::string& gpu_refusal) {
  if (settings.device.kind != DeviceChoice::Kind::cpu) {
    try {
      return open_cuda_backend(settings.device.index);
    } catch (const Error& error) {
      gpu_refusal = error.what();
    }
  }
  if (settings.device.kind == DeviceChoice::Kind::cuda) {
    throw DeviceError("CUDA is unusable: " + gpu_refusal);
  }
  try {
    return open_cpu_backend(settings.threads > 0 ? settings.threads : available_cores());
  } catch (const Error& error) {
    if (gpu_refusal.empty()) throw;
    throw DeviceError("CUDA is unusable: " + gpu_refusal + "; and " + error.what());
  }
}

}  // namespace

class Pipeline::Engine {
 public:
  Engine(std::unique_ptr<Backend> backend, const PipelineSettings& settings,
         Clock::time_point started)
      : scheduler(std::move(backend), settings, started) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { settle(); }

  bool run(Destination& destination, const std::function<void(Delivery&, JobResult&)>& job) {
    const auto clock_less_reading = [&] {
      return Clock::now() - scheduler.intake().time_reading();
    };
    const Clock::time_point start = clock_less_reading();
    Delivery delivery(scheduler, std::move(destination.sink), std::move(destination.on_done));
    JobResult result;
    try {
      const std::string failure = scheduler.outlet().device_failure();
      if (!failure.empty()) throw Error(failure);
      job(delivery, result);
    } catch (const DeviceError& error) {
      result.error = error.what();
      scheduler.outlet().note_device_failure(result.error);
    } catch (const std::bad_alloc&) {
      result.error = "out of host memory";
    } catch (const std::exception& error) {
      result.error = error.what();
    }
    // A job that broke off left work in the queues that no event accounts for.
    const bool is_under_way = result.error.empty();
    if (!is_under_way) drain();
    delivery.close(std::move(result));
    scheduler.profiler().add_driving(clock_less_reading() - start);
    return is_under_way;
  }

  void settle() {
    scheduler.outlet().wait_until_idle();
    drain();
  }

  void collect_times() {
    try {
      scheduler.device().collect_all_times();
    } catch (const Error& error) {
      scheduler.outlet().note_device_failure(error.what());
    }
  }

  std::string gpu_refusal;
  Scheduler scheduler;
  ReadAhead ahead{scheduler.device(), scheduler.intake().log()};
  CleanBuffers cleaning{scheduler.device()};
  PlaneWorkspace planes{scheduler.device(), cleaning};
  VisibilityWorkspace visibilities{scheduler.device(), cleaning};

 private:
  void drain() {
    try {
      scheduler.device().drain();
    } catch (const Error& error) {
      scheduler.outlet().note_device_failure(error.what());
    }
  }
};

Pipeline::Pipeline(const PipelineSettings& settings) {
  const Clock::time_point started = Clock::now();
  std::string gpu_refusal;
  engine_ = std::make_unique<Engine>(open_backend(settings, gpu_refusal), settings, started);
  engine_->gpu_refusal = gpu_refusal;
}

Pipeline::Pipeline(const PipelineSettings& settings, std::unique_ptr<Backend> backend)
    : engine_(std::make_unique<Engine>(std::move(backend), settings, Clock::now())) {}

Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

const std::string& Pipeline::device_name() const { return engine_->scheduler.device().info().name; }
const std::string& Pipeline::gpu_refusal() const { return engine_->gpu_refusal; }
std::string Pipeline::device_failure() const {
  return engine_->scheduler.outlet().device_failure();
}
Device& Pipeline::device() { return engine_->scheduler.device(); }
int Pipeline::streams() const { return static_cast<int>(engine_->scheduler.device().streams()); }
int Pipeline::buffers() const { return static_cast<int>(engine_->scheduler.buffers()); }
int Pipeline::threads() const { return engine_->scheduler.threads(); }
bool Pipeline::is_serial() const { return engine_->scheduler.is_serial(); }

bool Pipeline::submit(const PlaneInput& input, const ImageSettings& settings,
                      Destination destination) {
  return engine_->run(destination, [&](Delivery& delivery, JobResult& result) {
    validate(settings);
    image_planes(input, settings, engine_->scheduler, engine_->planes, delivery, result,
                 destination.on_progress);
  });
}

bool Pipeline::submit(const VisibilityInput& input, const ImageSettings& settings,
                      Destination destination) {
  return engine_->run(destination, [&](Delivery& delivery, JobResult& result) {
    validate(settings);
    VisibilityJob(input, settings, engine_->scheduler, engine_->visibilities)
        .image(delivery, result, destination.on_progress);
  });
}

bool Pipeline::predict(const VisibilityInput& input, const SkyModel& model,
                       const ImageSettings& settings, Destination destination) {
  return engine_->run(destination, [&](Delivery& delivery, JobResult& result) {
    predict_visibilities(input, model, settings, engine_->scheduler, engine_->visibilities,
                         delivery, result, destination.on_progress);
  });
}

std::shared_ptr<void> Pipeline::read_ahead(PlaneInput& input, const ImageSettings& settings) {
  std::vector<ReadAhead::Part> parts;
  const std::vector<Recipe> recipes =
      recipes_for(cube_shape(input, settings).pols, input.pols(), input.convention);
  for (const int correlation : correlations_in(recipes)) {
    CorrelationPlanes& planes = input.correlations.at(correlation);
    for (Records& part : planes.parts) parts.push_back({&part, planes.pol});
  }
  return engine_->ahead.read(parts, input.frame_count);
}

std::shared_ptr<void> Pipeline::read_ahead(VisibilityInput& input,
                                           const ImageSettings& /*settings*/) {
  std::vector<ReadAhead::Part> parts;
  parts.reserve(input.parts.size());
  for (Records& part : input.parts) parts.push_back({&part, Pol::none});
  return engine_->ahead.read(parts, input.row_count);
}

void Pipeline::wait() { engine_->settle(); }

Survey Pipeline::survey(const VisibilityInput& input, const ImageSettings& settings) {
  validate(settings);
  try {
    return VisibilityJob(input, settings, engine_->scheduler, engine_->visibilities).survey();
  } catch (...) {
    engine_->settle();
    throw;
  }
}

void Pipeline::time_on_host(Stage stage, std::string_view role, const std::function<void()>& work) {
  Profiler& profiler = engine_->scheduler.profiler();
  const HostTimer timer(profiler, profiler.thread_lane(role), {stage});
  work();
}

std::uint64_t Pipeline::bytes_read() const { return engine_->scheduler.intake().log().bytes(); }

std::size_t Pipeline::peak_device_bytes() const { return engine_->scheduler.device().peak_bytes(); }

void Pipeline::restart_timings(std::size_t least_kept_spans) {
  wait();
  engine_->collect_times();
  engine_->scheduler.profiler().restart(least_kept_spans);
}

Timings Pipeline::timings() {
  wait();
  engine_->collect_times();
  return engine_->scheduler.profiler().timings();
}

}  // namespace uvflow
