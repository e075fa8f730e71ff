#include "pipeline/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "kernels/host_memory.hpp"

namespace uvflow {
namespace {

constexpr int default_streams = max_polarisations;
constexpr int default_buffers = 3;

// One file takes writes at a fraction of the link's speed, so outputs queue for several at once.
constexpr std::size_t max_outputs = 32;
constexpr std::size_t outputs_per_thread = 2;

}  // namespace

Scheduler::Scheduler(std::unique_ptr<Backend> backend, const PipelineSettings& settings,
                     Clock::time_point started)
    : serial_(settings.streams == 1 && settings.buffers == 1),
      streams_chosen_(settings.streams > 0),
      buffers_chosen_(settings.buffers > 0),
      buffers_(buffers_chosen_ ? settings.buffers : default_buffers),
      threads_(settings.threads > 0 ? settings.threads : available_cores()),
      profiler_(started, settings.kept_spans, settings.times_device),
      device_(std::move(backend), profiler_, streams_chosen_ ? settings.streams : default_streams,
              serial_, settings.memory_bytes),
      intake_(device_, threads_, serial_ ? std::function([this] { wait_until_idle(); }) : nullptr),
      outlet_(device_, std::max(threads_, 2), serial_) {}

Depth Scheduler::depth_for(const Appetite& appetite) const {
  const std::size_t limit = device_.memory_limit_bytes();
  if (appetite.total({}) > limit) {
    throw Error(fmt::format(
        "this image needs {} of {} memory, and {} is available", format_memory(appetite.total({})),
        device_.info().shares_host_memory ? "host" : "GPU", format_memory(limit)));
  }
  Depth depth{buffers_, device_.streams(), buffers_ * max_polarisations};
  if (!buffers_chosen_) {
    const std::size_t pinnable = std::min(host_memory_bytes() / 8, std::size_t{2} << 30);
    depth.outputs = std::min({max_outputs, outputs_per_thread * threads_ + max_polarisations,
                              pinnable / std::max<std::size_t>(appetite.output_bytes, 1)});
    depth.outputs = std::max<std::size_t>(depth.outputs, 2);
  }
  // The second of anything buys the most overlap, so it is given up last.
  for (const std::size_t floor : {2, 1}) {
    for (std::size_t* count : {&depth.outputs, &depth.streams, &depth.inputs}) {
      while (*count > floor && appetite.total(depth) > limit) --*count;
    }
  }
  return depth;
}

bool Scheduler::make_room(std::size_t bytes) {
  if (!device_.is_short_of(bytes)) return false;
  wait_until_idle();
  device_.release_memory();
  return true;
}

void Scheduler::keep_serial() {
  if (serial_) wait_until_idle();
}

void Scheduler::wait_until_idle() {
  outlet_.wait_until_idle();
  device_.drain();
}

Delivery::Delivery(Scheduler& scheduler, std::shared_ptr<ImageSink> sink, Completion completion)
    : scheduler_(scheduler),
      order_(sink->byte_order()),
      job_(scheduler.outlet().open(std::move(sink), std::move(completion))) {}

void Delivery::begin(const CubeShape& shape, bool has_weights) {
  scheduler_.keep_serial();
  scheduler_.outlet().begin(job_, shape, has_weights);
}

PendingImages Delivery::acquire(const ImageBatch& batch, std::size_t depth) {
  scheduler_.keep_serial();
  return scheduler_.outlet().acquire(*job_, batch, depth);
}

void Delivery::shift_and_send(Shift shift, const PendingImages& images, Lane& lane, Pol pol) {
  shift.images = images.pixels;
  shift.image_stride = images.frame_stride;
  shift.summaries = images.summaries.data();
  shift.order = order_;
  shift.blanks_horizon = reaches_horizon(shift.x, shift.y);
  lane.run({Stage::shift, pol, shift.bytes_moved()}, {shift});
  send(images, lane);
}

void Delivery::close(JobResult result) {
  scheduler_.outlet().close(job_, std::move(result), std::move(amend_));
}

Shift transform_half_planes(Aggregate aggregate, const DeviceInfo& device, Lane& lane, Pol pol,
                            std::size_t read_bytes, const PendingImages* centred) {
  const int height = aggregate.y.size;
  // The rows of one frame's quarters interleave evenly in an image, but those of several do not.
  aggregate.quarters = height > device.longest_column && height % 4 == 0 &&
                       (centred == nullptr || aggregate.frame_count == 1);
  aggregate.centres = centred != nullptr;
  const int parts = aggregate.quarters ? 4 : 1;
  RealTransform transform{aggregate.half_planes, aggregate.x.size, height / parts, aggregate.pitch,
                          aggregate.frame_count * parts};
  if (centred != nullptr) {
    transform.images = centred->pixels;
    transform.image_pitch = static_cast<std::size_t>(parts) * transform.width;
    transform.image_stride = aggregate.quarters ? transform.width : centred->frame_stride;
  }
  const std::size_t half_bytes =
      sizeof(Complex) * aggregate.half_width() * height * aggregate.frame_count;
  lane.run({Stage::aggregate, pol, read_bytes + half_bytes}, {aggregate});
  lane.run({Stage::fft, pol, 2 * half_bytes}, {transform});
  return {.transformed = reinterpret_cast<const float*>(aggregate.half_planes),
          .pitch = 2 * aggregate.pitch,
          .x = {.period = aggregate.x.size},
          .y = {.period = height},
          .frame_count = aggregate.frame_count,
          .quarters = aggregate.quarters};
}

}  // namespace uvflow
