#include "api/session.hpp"

#include "api/array_sink.hpp"
#include "api/inputs.hpp"
#include "pipeline/device.hpp"

namespace uvflow {
namespace {

// Returns the stream that the work is ordered on, if any.
OptionalStream start_after(OptionalStream stream, const Locator& locator, Device& device) {
  if (device.info().shares_host_memory) {
    if (stream && stream->handle != nullptr)
      throw Error("an imager on the CPU takes no CUDA stream or GPU array");
    return {};
  }
  if (!stream && locator.met_device_memory()) stream.emplace();
  if (stream) device.start_after(stream->handle);
  return stream;
}

// `start` gives the pipeline a job, and returns whether it is under way.
template <typename Start>
Submitted launch(Pipeline& pipeline, const std::shared_ptr<ArraySink>& sink, const Locator& locator,
                 OptionalStream stream, Start start) {
  const auto promise = std::make_shared<std::promise<Ending>>();
  const auto on_done = [sink, promise, &pipeline](JobResult result) {
    promise->set_value({sink->complete(std::move(result)), !pipeline.device_failure().empty()});
  };
  Submitted submitted{.ending = promise->get_future().share(),
                      .is_on_gpu = !pipeline.device().info().shares_host_memory};
  stream = start_after(stream, locator, pipeline.device());
  if (!start(Destination{sink, on_done})) {
    submitted.ending.wait();
  } else if (stream) {
    pipeline.device().hand_back(stream->handle);
    submitted.is_ordered = sink->is_in_place();
  }
  return submitted;
}

}  // namespace

void Ending::throw_if_failed() const {
  if (result.error.empty()) return;
  if (device_failed) throw DeviceError(result.error);
  throw Error(result.error);
}

void Orphans::adopt(std::shared_future<Ending> ending) {
  const std::lock_guard lock(mutex_);
  endings_.push_back(std::move(ending));
}

void Orphans::throw_if_any_failed() {
  const std::lock_guard lock(mutex_);
  for (auto next = endings_.begin(); next != endings_.end();) {
    if (!is_ready(*next)) {
      ++next;
      continue;
    }
    Ending ending = next->get();
    next = endings_.erase(next);
    if (!ending.result.error.empty()) ending.result.error.insert(0, "an earlier job failed: ");
    ending.throw_if_failed();
  }
}

template <typename Arrays>
Submitted Session::submit_arrays(const Arrays& arrays, ImageSettings settings, const Images& images,
                                 OptionalStream stream) {
  settings.psf |= images.psf.is_present();
  const Axes shape = image_shape(arrays, settings);
  return with_pipeline([&](Pipeline& pipeline) {
    Locator locator(pipeline.device().backend());
    const auto input = input_of(arrays, locator);
    const auto sink = std::make_shared<ArraySink>(images, settings, shape, locator);
    return launch(pipeline, sink, locator, stream, [&](Destination destination) {
      return pipeline.submit(input, settings, std::move(destination));
    });
  });
}

Submitted Session::submit(const Planes& planes, const ImageSettings& settings, const Images& images,
                          OptionalStream stream) {
  return submit_arrays(planes, settings, images, stream);
}

Submitted Session::submit(const Visibilities& visibilities, const ImageSettings& settings,
                          const Images& images, OptionalStream stream) {
  // With one correlation there is nothing to choose, which spares a pass over the data.
  ImageSettings chosen = settings;
  if (chosen.pols.empty() && visibilities.correlations.size() <= 1) {
    chosen.pols = named_or_stokes_i(visibilities.correlations);
  }
  return submit_arrays(visibilities, chosen, images, stream);
}

Submitted Session::submit(const ModelImage& model, const Sampling& sampling,
                          const PredictionSettings& settings, const MutableView& values,
                          OptionalStream stream) {
  return with_pipeline([&](Pipeline& pipeline) {
    Locator locator(pipeline.device().backend());
    const SkyModel sky = input_of(model, locator);
    const VisibilityInput input = input_of(sampling, locator);
    const auto sink = std::make_shared<ArraySink>(values, visibility_shape(sampling), locator);
    return launch(pipeline, sink, locator, stream, [&](Destination destination) {
      return pipeline.predict(input, sky, image_settings_of(settings), std::move(destination));
    });
  });
}

Survey Session::survey(const Visibilities& visibilities, const ImageSettings& settings,
                       OptionalStream stream) {
  return with_pipeline([&](Pipeline& pipeline) {
    Locator locator(pipeline.device().backend());
    const VisibilityInput input = input_of(visibilities, locator);
    start_after(stream, locator, pipeline.device());
    return pipeline.survey(input, settings);
  });
}

void Session::require_device() const {
  if (is_inherited()) {
    throw DeviceError("an imager's threads do not survive a fork: make a new one in this process");
  }
  if (const std::string failure = pipeline_.device_failure(); !failure.empty()) {
    throw DeviceError(failure);
  }
}

}  // namespace uvflow
