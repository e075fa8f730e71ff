#include <cstdio>

#include "api/c_structs.hpp"

using namespace uvflow;
using c::from_c;
using c::require;
using c::sized;

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct uvflow_imager : Imager {};
struct uvflow_job : JobHandle {};
struct uvflow_feed : Feed {};
// NOLINTEND(readability-identifier-naming)

namespace {

// A plain array, so that reporting a failure cannot fail.
thread_local std::array<char, 2048> last_error{};

uvflow_status fail(uvflow_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

// No exception passes this. Work that returns false would have had to wait.
template <typename Work>
uvflow_status guarded(Work work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return UVFLOW_OK;
    } else {
      return work() ? UVFLOW_OK : fail(UVFLOW_BUSY, "the call would have had to wait");
    }
  } catch (const DeviceError& error) {
    return fail(UVFLOW_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(UVFLOW_ERROR, "out of host memory");
  } catch (const std::exception& error) {
    return fail(UVFLOW_ERROR, error.what());
  } catch (...) {
    return fail(UVFLOW_ERROR, "a consumer threw an exception");
  }
}

OptionalStream stream_of(void* handle) {
  return handle != nullptr ? OptionalStream(CudaStream{handle}) : std::nullopt;
}

template <typename... Structs>
JobHandle start(uvflow_imager* imager, void* stream, const Structs*... arguments) {
  return require(imager, "imager")->enqueue(from_c(arguments)..., stream_of(stream));
}

template <typename... Arguments>
uvflow_status run(uvflow_result* result, Arguments... arguments) {
  return guarded([&] {
    if (result != nullptr) sized(result, "result");
    const Result made = start(arguments...).wait();
    if (result != nullptr) c::store(made, *result);
  });
}

template <typename... Arguments>
uvflow_status enqueue(uvflow_job** job, Arguments... arguments) {
  if (job != nullptr) *job = nullptr;
  return guarded([&] {
    JobHandle started = start(arguments...);
    if (job != nullptr) *job = new uvflow_job{std::move(started)};
  });
}

Consumer consumer_of(uvflow_consumer consumer, void* context) {
  return [consumer = require(consumer, "consumer"), context](const FeedOutput& output) {
    const uvflow_images images{sizeof images, c::to_c(output.dirty), c::to_c(output.psf)};
    uvflow_result result{sizeof result};
    c::store(output.result, result);
    std::vector<double> sums = output.result.weight_sums;
    result.weight_sums = sums.data();
    result.weight_sum_capacity = sums.size();
    const std::string& error = output.result.error;
    consumer(context, output.index, error.empty() ? nullptr : error.c_str(), &images, &result);
  };
}

BatchObserver observer_of(const uvflow_file_options* options) {
  if (options == nullptr || sized(options, "options").should_stop == nullptr) return {};
  return {.should_stop = [options] { return options->should_stop(options->context) != 0; }};
}

template <typename Input>
uvflow_status open_feed(uvflow_imager* imager, const Input* model, const uvflow_settings* settings,
                        uvflow_consumer consumer, void* context, int slots, uvflow_feed** feed) {
  return guarded([&] {
    *require(feed, "feed") = nullptr;
    *feed = new uvflow_feed{
        require(imager, "imager")
            ->open_feed(from_c(model), from_c(settings), consumer_of(consumer, context), slots)};
  });
}

}  // namespace

const char* uvflow_last_error() { return last_error.data(); }
const char* uvflow_version() { return library_version(); }

uvflow_status uvflow_create(const uvflow_pipeline_settings* settings, uvflow_imager** imager) {
  return guarded([&] {
    *require(imager, "imager") = nullptr;
    *imager = new uvflow_imager{Imager(from_c(settings))};
  });
}

void uvflow_destroy(uvflow_imager* imager) { delete imager; }

const char* uvflow_device_name(const uvflow_imager* imager) {
  return imager != nullptr ? imager->device_name().c_str() : "";
}

const char* uvflow_gpu_refusal(const uvflow_imager* imager) {
  return imager != nullptr ? imager->gpu_refusal().c_str() : "";
}

uvflow_status uvflow_wait(uvflow_imager* imager) {
  return guarded([&] { require(imager, "imager")->wait(); });
}

uvflow_status uvflow_get_timings(uvflow_imager* imager, uvflow_timings* timings) {
  return guarded(
      [&] { c::store(require(imager, "imager")->timings(), sized(timings, "timings")); });
}

uvflow_status uvflow_image_planes(uvflow_imager* imager, const uvflow_planes* planes,
                                  const uvflow_settings* settings, const uvflow_images* images,
                                  void* stream, uvflow_result* result) {
  return run(result, imager, stream, planes, settings, images);
}

uvflow_status uvflow_image_visibilities(uvflow_imager* imager,
                                        const uvflow_visibilities* visibilities,
                                        const uvflow_settings* settings,
                                        const uvflow_images* images, void* stream,
                                        uvflow_result* result) {
  return run(result, imager, stream, visibilities, settings, images);
}

uvflow_status uvflow_predict(uvflow_imager* imager, const uvflow_model* model,
                             const uvflow_sampling* sampling,
                             const uvflow_prediction_settings* settings, const uvflow_array* values,
                             void* stream, uvflow_result* result) {
  return run(result, imager, stream, model, sampling, settings, values);
}

uvflow_status uvflow_choose_settings(uvflow_imager* imager, const uvflow_visibilities* visibilities,
                                     uvflow_settings* settings, void* stream) {
  return guarded([&] {
    const ImageSettings chosen =
        require(imager, "imager")
            ->choose_settings(from_c(visibilities), from_c(require(settings, "settings")),
                              stream_of(stream));
    settings->width = chosen.width;
    settings->height = chosen.height;
    settings->pixel_rad = chosen.pixel_rad;
    c::store(chosen.pols, settings->pols);
  });
}

uvflow_status uvflow_enqueue_planes(uvflow_imager* imager, const uvflow_planes* planes,
                                    const uvflow_settings* settings, const uvflow_images* images,
                                    void* stream, uvflow_job** job) {
  return enqueue(job, imager, stream, planes, settings, images);
}

uvflow_status uvflow_enqueue_visibilities(uvflow_imager* imager,
                                          const uvflow_visibilities* visibilities,
                                          const uvflow_settings* settings,
                                          const uvflow_images* images, void* stream,
                                          uvflow_job** job) {
  return enqueue(job, imager, stream, visibilities, settings, images);
}

uvflow_status uvflow_enqueue_prediction(uvflow_imager* imager, const uvflow_model* model,
                                        const uvflow_sampling* sampling,
                                        const uvflow_prediction_settings* settings,
                                        const uvflow_array* values, void* stream,
                                        uvflow_job** job) {
  return enqueue(job, imager, stream, model, sampling, settings, values);
}

uvflow_status uvflow_job_result(uvflow_job* job, int waits, uvflow_result* result) {
  return guarded([&] {
    if (!require(job, "job")->is_done() && waits == 0) return false;
    const Result made = job->wait();
    if (result != nullptr) c::store(made, sized(result, "result"));
    return true;
  });
}

void uvflow_job_destroy(uvflow_job* job) { delete job; }

uvflow_status uvflow_feed_planes(uvflow_imager* imager, const uvflow_planes* model,
                                 const uvflow_settings* settings, uvflow_consumer consumer,
                                 void* context, int slots, uvflow_feed** feed) {
  return open_feed(imager, model, settings, consumer, context, slots, feed);
}

uvflow_status uvflow_feed_visibilities(uvflow_imager* imager, const uvflow_visibilities* model,
                                       const uvflow_settings* settings, uvflow_consumer consumer,
                                       void* context, int slots, uvflow_feed** feed) {
  return open_feed(imager, model, settings, consumer, context, slots, feed);
}

uvflow_status uvflow_feed_acquire(uvflow_feed* feed, int waits, uvflow_slot* slot) {
  return guarded([&] {
    require(feed, "feed");
    sized(slot, "slot");
    const std::optional<Slot> got = waits != 0 ? feed->acquire() : feed->try_acquire();
    if (got) *slot = {slot->size, c::to_c(got->values), c::to_c(got->weights), c::to_c(got->uvw_m)};
    return got.has_value();
  });
}

uvflow_status uvflow_feed_commit(uvflow_feed* feed, int64_t rows) {
  return guarded(
      [&] { require(feed, "feed")->commit(rows != 0 ? std::optional(rows) : std::nullopt); });
}

uvflow_status uvflow_feed_flush(uvflow_feed* feed) {
  return guarded([&] { require(feed, "feed")->flush(); });
}

void uvflow_feed_destroy(uvflow_feed* feed) { delete feed; }

uvflow_status uvflow_image_files(uvflow_imager* imager, const char* const* inputs,
                                 size_t input_count, const char* folder,
                                 const uvflow_settings* settings,
                                 const uvflow_file_options* options, char** report) {
  if (report != nullptr) *report = nullptr;
  return guarded([&] {
    const RunReport run =
        require(imager, "imager")
            ->image_files(from_c(inputs, input_count, "an input"), require(folder, "folder"),
                          from_c(settings), from_c(options), observer_of(options));
    if (report != nullptr) *report = strdup(to_json(run).c_str());
    require_success(run);
  });
}

uvflow_status uvflow_image_file(const char* input, const char* folder,
                                const uvflow_settings* settings,
                                const uvflow_file_options* options) {
  return guarded([&] {
    image_file(require(input, "input"), require(folder, "folder"), from_c(settings),
               from_c(options), observer_of(options));
  });
}

uvflow_status uvflow_predict_file(uvflow_imager* imager, const char* model, const char* observation,
                                  const char* folder, const uvflow_prediction_settings* settings,
                                  const uvflow_prediction_options* options) {
  return guarded([&] {
    require_success(require(imager, "imager")
                        ->predict_file(require(model, "model"), require(observation, "observation"),
                                       require(folder, "folder"), from_c(settings),
                                       from_c(options)));
  });
}
