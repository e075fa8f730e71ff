// The passes over visibilities that make the images, once their geometry is known.

#include <algorithm>
#include <utility>

#include "pipeline/census.hpp"
#include "pipeline/visibility_job.hpp"

namespace uvflow {
namespace {

// Small frames are gridded together, so that thousands cost no more than one large image.
constexpr std::size_t group_pixels = std::size_t{1} << 22;
constexpr std::size_t max_group_frames = 1024;

// A model's errors spread over the whole image, so its peak can fall well below epsilon.
constexpr double clean_depth_per_epsilon = 0.02;

}  // namespace

class VisibilityJob::Imaging {
 public:
  Imaging(VisibilityJob& job, const ImageGeometry& image, Delivery& delivery, JobResult& result,
          const std::function<void(double)>& on_progress)
      : job_(job),
        settings_(job.settings_),
        store_(*job.store_),
        image_(image),
        delivery_(delivery),
        result_(result),
        on_progress_(on_progress),
        device_(job.scheduler_.device()),
        weigher_(settings_, image, job.pols_, device_, job.workspace_.weights),
        shape_{image.width,
               image.height,
               image.pixel_rad,
               image.pixel_rad,
               job.pols_,
               products_of(settings_),
               job.frames_.frame_count(),
               job.frames_.channels_hz,
               job.frames_.intervals_jd} {
    if (settings_.clean) {
      const double accuracy = std::max(clean_depth_per_epsilon * settings_.epsilon, 1e-6);
      cleaner_.emplace(*settings_.clean, shape_, false, accuracy, device_, job.workspace_.cleaning);
    }
    const std::size_t pols = shape_.pols.size();
    const std::size_t target_count = (settings_.psf || cleaner_ ? 2 : 1) * pols;
    share_out_memory(target_count);
    for (std::size_t i = 0; i < target_count; ++i) {
      targets_.push_back({i, i % pols, shape_.pols[i % pols],
                          i < pols ? Product::dirty : Product::psf, i % share_.depth.streams});
    }
    result_.samples = job.new_accounts();
    // Rows' times go in the header, which is written before a late census is known.
    if (settings_.max_w_wavelengths && !job.input_.layout.time_jd.present() && !cleaner_) {
      late_ = std::make_shared<LateCensus>(settings_, image, result_.samples);
      delivery.amend_when_done([late = late_](JobResult& done) { late->report(done); });
    }
  }

  void run() {
    job_.start_store();
    for (std::size_t first = 0; first < shape_.frame_count; first += group_frames_) {
      frames_ = {first, std::min(first + group_frames_, shape_.frame_count)};
      is_major_cycle_ = false;
      if (cleaner_) cleaner_->start(first, frames_.size());
      weigher_.start(frames_, store_);
      pass(targets_);
      if (!cleaner_) continue;
      is_major_cycle_ = true;
      const auto major_cycle = [&] { pass(std::span(targets_).first(shape_.pols.size())); };
      cleaner_->finish(major_cycle, delivery_, share_.depth.outputs, result_);
    }
    if (!late_) require_samples(result_.samples);
  }

 private:
  void share_out_memory(std::size_t target_count) {
    const std::size_t image_bytes = image_.pixel_count() * sizeof(float);
    const auto appetite_for = [&](std::size_t frames) {
      return Appetite{
          .stream_bytes = frames * least_gridding_bytes(image_, device_.info()),
          .output_bytes = frames * image_bytes,
          .fixed_bytes = store_.memory_bytes() + (cleaner_ ? cleaner_->memory_bytes(frames) : 0) +
                         frames * (weigher_.bytes_per_frame() + 2 * target_count * image_bytes)};
    };
    group_frames_ = std::clamp<std::size_t>(group_pixels / image_.pixel_count(), 1,
                                            std::min(shape_.frame_count, max_group_frames));
    while (group_frames_ > 1 &&
           appetite_for(group_frames_).total({}) > device_.memory_limit_bytes() / 2) {
      group_frames_ /= 2;
    }
    share_ = share_for_gridding(appetite_for(group_frames_), target_count, job_.scheduler_);
    if (job_.scheduler_.make_room(share_.total_bytes)) job_.store_started_ = false;
  }

  // A block that stays on the device is weighed once, and loses each major cycle's new components.
  // Blocks that are streamed come fresh each time, and lose the whole model.
  void pass(std::span<const Target> targets) {
    const bool stays = store_.takes_one_block(frames_);
    const bool is_weighed = stays && is_major_cycle_;
    if (is_major_cycle_ && !stays) weigher_.forget_totals();
    bool has_images = false;
    store_.for_each_block(frames_, [&](const SampleView& samples, double fraction) {
      if (!is_weighed) plan_ = weigh_and_plan(samples);
      if (plan_) {
        Gridder gridder(*plan_, image_, samples, device_, job_.workspace_.grids);
        if (is_major_cycle_)
          gridder.predict(targets, models(stays ? Cleaner::update : Cleaner::model), -1);
        gridder.image(targets, [&](const Target& target, const Shift& shift) {
          stays ? finish(target, shift) : add_to_partial(target, shift, has_images);
        });
        has_images = true;
      }
      on_progress_((frames_.first + (cleaner_ ? 0.5 : fraction) * frames_.size()) /
                   shape_.frame_count);
    });
    if (!stays || !has_images) finish_partials(targets, has_images);
  }

  // Empty if the block has no sample to use.
  std::optional<GriddingPlan> weigh_and_plan(const SampleView& samples) {
    GriddingTask task{.image = image_,
                      .epsilon = settings_.epsilon,
                      .corrects_w = settings_.corrects_w,
                      .sample_count = samples.size(),
                      .frame_count = static_cast<int>(frames_.size()),
                      .memory_bytes = share_.grid_bytes,
                      .is_layered = cleaner_.has_value(),
                      .row_count = samples.row_count,
                      .target_count = targets_.size()};
    if (late_) {
      weigher_.weigh_then(samples, [late = late_](const Readback& seen) { late->add(seen); });
      task.extent = late_->promised();
    } else {
      const Readback readback = weigher_.weigh(samples);
      std::vector<SampleAccount> counted_before = result_.samples;
      task.extent = add_censuses(readback, is_major_cycle_ ? counted_before : result_.samples);
      task.sample_count = most_used_in(readback);
      task.plane = readback.plane;
      times_ = readback.times;
    }
    if (task.sample_count == 0) return std::nullopt;
    return plan_and_note(task, device_, result_);
  }

  [[nodiscard]] std::array<const float*, max_polarisations> models(Cleaner::Image kind) const {
    std::array<const float*, max_polarisations> images{};
    for (std::size_t pol = 0; cleaner_ && pol < shape_.pols.size(); ++pol)
      images.at(pol) = cleaner_->images(kind, pol);
    return images;
  }

  std::span<float> partial_of(const Target& target) {
    return job_.workspace_.partial_images[target.index].reserve(frames_.size() *
                                                                image_.pixel_count());
  }

  void add_to_partial(const Target& target, Shift shift, bool has_images) {
    shift.images = partial_of(target).data();
    shift.image_stride = image_.pixel_count();
    shift.earlier = has_images ? shift.images : nullptr;
    device_.compute(target.stream).run({Stage::shift, target.pol, shift.bytes_moved()}, {shift});
  }

  // Frames without samples go this way too. Their weight is zero, so they come out as NaN.
  void finish_partials(std::span<const Target> targets, bool has_images) {
    if (!late_ && frames_.size() == shape_.frame_count) require_samples(result_.samples);
    Lane& first_lane = device_.compute(0);
    for (const Target& target : targets) {
      Lane& lane = device_.compute(target.stream);
      const std::span partial = partial_of(target);
      lane.follow(first_lane);
      if (!has_images) lane.enqueue(clearing(partial));
      finish(target, shift_of_images(partial.data(), image_, static_cast<int>(frames_.size())));
      first_lane.follow(lane);
    }
  }

  void finish(const Target& target, Shift shift) {
    Lane& lane = device_.compute(target.stream);
    shift.weight_totals[0] = weigher_.totals(target.pol_index);
    shift.divides_by_total = true;
    if (cleaner_) cleaner_->take(shift, target.product, target.pol_index, lane);
    if (is_major_cycle_ || (target.product == Product::psf && !settings_.psf)) return;

    // Only now has every row been seen, and with it the time that the header gives.
    if (!std::exchange(has_begun_, true)) {
      const std::optional<Interval> time_jd = interval_of(times_);
      if (shape_.intervals_jd.empty() && time_jd) shape_.intervals_jd = {*time_jd};
      delivery_.begin(shape_, true);
    }
    const PendingImages images = delivery_.acquire(
        {target.product, target.pol_index, frames_.first, frames_.size()}, share_.depth.outputs);
    lane.enqueue(clearing(images.summaries));
    delivery_.shift_and_send(shift, images, lane, target.pol);
  }

  VisibilityJob& job_;
  const ImageSettings& settings_;
  SampleStore& store_;
  ImageGeometry image_;
  Delivery& delivery_;
  JobResult& result_;
  const std::function<void(double)>& on_progress_;
  Device& device_;
  Weigher weigher_;
  CubeShape shape_;
  std::optional<Cleaner> cleaner_;
  std::vector<Target> targets_;  // each polarisation's image, and then each one's PSF
  GriddingShare share_;
  std::size_t group_frames_ = 1;
  std::shared_ptr<LateCensus> late_;  // null if the host waits for each census

  Range frames_;                      // the group in hand
  std::optional<GriddingPlan> plan_;  // of the block in hand
  TimeBounds times_{};
  bool is_major_cycle_ = false;
  bool has_begun_ = false;
};

void VisibilityJob::run_passes(const ImageGeometry& image, Delivery& delivery, JobResult& result,
                               const std::function<void(double)>& on_progress) {
  Imaging(*this, image, delivery, result, on_progress).run();
}

}  // namespace uvflow
