// A pipeline as the public classes share it.
#pragma once

#include <unistd.h>

#include <future>
#include <mutex>

#include "pipeline/pipeline.hpp"

#include "api/array.hpp"
#include "uvflow/uvflow.hpp"

namespace uvflow {

// How a job ended.
struct Ending {
  Result result;
  bool device_failed = false;

  void throw_if_failed() const;
};

struct Submitted {
  std::shared_future<Ending> ending;
  bool is_ordered = false;  // whether its stream alone says when its arrays are free
  bool is_on_gpu = false;
};

// The jobs whose handles were dropped before anyone asked how they ended.
class Orphans {
 public:
  void adopt(std::shared_future<Ending> ending);
  // Forgets those that have ended, up to the first that failed.
  void throw_if_any_failed();

 private:
  std::mutex mutex_;
  std::vector<std::shared_future<Ending>> endings_;
};

class Session {
 public:
  explicit Session(const PipelineSettings& settings) : pipeline_(settings) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { pipeline_.wait(); }  // while its jobs can still ask the pipeline how they ended

  // Only those of its calls that any thread may make can be made without a turn.
  Pipeline& pipeline() { return pipeline_; }
  [[nodiscard]] const std::shared_ptr<Orphans>& orphans() const { return orphans_; }

  // In a forked process, where its threads and whatever they had locked are gone.
  [[nodiscard]] bool is_inherited() const { return getpid() != process_; }
  // Throws DeviceError if so, or if the device has failed.
  void require_device() const;
  // Does that, once it is this thread's turn.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() {
    std::unique_lock turn(mutex_, std::defer_lock);
    if (!is_inherited()) turn.lock();
    require_device();
    return turn;
  }
  template <typename Use>
  auto with_pipeline(Use use) {
    const auto turn = take_turn();
    return use(pipeline_);
  }

  // Throws for arguments that make no sense. A job that has failed already has ended on return.
  Submitted submit(const Planes& planes, const ImageSettings& settings, const Images& images,
                   OptionalStream stream);
  Submitted submit(const Visibilities& visibilities, const ImageSettings& settings,
                   const Images& images, OptionalStream stream);
  Submitted submit(const ModelImage& model, const Sampling& sampling,
                   const PredictionSettings& settings, const MutableView& values,
                   OptionalStream stream);
  Survey survey(const Visibilities& visibilities, const ImageSettings& settings,
                OptionalStream stream);

 private:
  template <typename Arrays>
  Submitted submit_arrays(const Arrays& arrays, ImageSettings settings, const Images& images,
                          OptionalStream stream);

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::shared_ptr<Orphans> orphans_ = std::make_shared<Orphans>();
  Pipeline pipeline_;
};

inline ImageSettings image_settings_of(const PredictionSettings& settings) {
  return {.epsilon = settings.epsilon, .corrects_w = settings.corrects_w};
}

template <typename T>
bool is_ready(const std::shared_future<T>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

template <typename Pointer>
const Pointer& require_unmoved(const Pointer& pointer) {
  if (!pointer) throw Error("the object has been moved from");
  return pointer;
}

}  // namespace uvflow
