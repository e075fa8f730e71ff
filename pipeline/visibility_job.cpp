#include "pipeline/visibility_job.hpp"

#include <algorithm>
#include <utility>

#include "kernels/error.hpp"
#include "pipeline/census.hpp"

namespace uvflow {
namespace {

// Small frames are gridded together, so that thousands cost no more than one large image.
constexpr std::size_t group_pixels = std::size_t{1} << 22;
constexpr std::size_t max_group_frames = 1024;

// More w layers in memory mean fewer passes over the samples, with returns that soon diminish.
constexpr std::size_t ample_cpu_grid_bytes = std::size_t{2} << 30;
constexpr std::size_t ample_gpu_grid_bytes = std::size_t{8} << 30;

std::optional<Interval> interval_of(const TimeBounds& bounds) {
  if (bounds.last == 0) return std::nullopt;
  const auto first = from_bits<double>(~bounds.inverted_first);
  const auto last = from_bits<double>(bounds.last);
  return Interval{(first + last) / 2, last - first};
}

std::vector<Pol> parallel_hands(std::span<const Pol> correlations) {
  std::vector<Pol> hands = formable_polarisations(correlations);
  std::erase_if(hands, [](Pol pol) { return static_cast<int>(pol) > 0; });
  return hands;
}

Pol default_polarisation(std::span<const Pol> correlations) {
  const std::vector<Pol> formable = formable_polarisations(correlations);
  const std::vector<Pol> hands = parallel_hands(correlations);
  const bool has_i = !formable.empty() && formable.front() == Pol::I;
  return has_i || hands.empty() ? Pol::I : hands.front();
}

}  // namespace

// The passes that make the images, once their geometry is known.
class VisibilityJob::Imaging {
 public:
  Imaging(VisibilityJob& job, const ImageGeometry& image, Delivery& delivery, JobResult& result)
      : job_(job),
        image_(image),
        delivery_(delivery),
        result_(result),
        device_(job.scheduler_.device()),
        weigher_(job.settings_, image, job.pols_, device_, job.workspace_.weights) {
    shape_ = {image.width,
              image.height,
              image.pixel_rad,
              image.pixel_rad,
              job.pols_,
              {Product::dirty},
              job.frames_.frame_count(),
              job.frames_.channels_hz,
              job.frames_.intervals_jd};
    if (job.settings_.psf) shape_.products.push_back(Product::psf);
    share_out_memory();
    for (const Product product : shape_.products) {
      for (std::size_t pol = 0; pol < shape_.pols.size(); ++pol) {
        const std::size_t index = targets_.size();
        targets_.push_back({index, pol, shape_.pols[pol], product, index % depth_.streams});
      }
    }
    result_.samples = job.new_accounts();
    // Rows' times go in the header, which is written before a late census is known.
    if (job.settings_.max_w_wavelengths && !job.input_.layout.time_jd.present()) {
      late_ = std::make_shared<LateCensus>(job.settings_, image, result_.samples);
      delivery.amend_when_done([late = late_](JobResult& done) { late->report(done); });
    }
  }

  void run(const std::function<void(double)>& on_progress) {
    job_.start_store();
    for (std::size_t first = 0; first < shape_.frame_count; first += group_frames_) {
      const Range frames{first, std::min(first + group_frames_, shape_.frame_count)};
      image_group(frames, [&](double fraction) {
        on_progress((first + fraction * frames.size()) / shape_.frame_count);
      });
    }
    if (!late_) require_samples(result_.samples);
  }

 private:
  void share_out_memory() {
    Scheduler& scheduler = job_.scheduler_;
    const std::size_t target_count = shape_.products.size() * shape_.pols.size();
    const std::size_t image_bytes = image_.pixel_count() * sizeof(float);
    const auto appetite_for = [&](std::size_t frames) {
      return Appetite{
          .stream_bytes = frames * least_gridding_bytes(image_, device_.info()),
          .output_bytes = frames * image_bytes,
          .fixed_bytes = job_.store_->memory_bytes() +
                         frames * (weigher_.bytes_per_frame() + 2 * target_count * image_bytes)};
    };
    const std::size_t limit = device_.memory_limit_bytes();
    group_frames_ = std::clamp<std::size_t>(group_pixels / image_.pixel_count(), 1,
                                            std::min(shape_.frame_count, max_group_frames));
    while (group_frames_ > 1 && appetite_for(group_frames_).total({}) > limit / 2)
      group_frames_ /= 2;

    Appetite appetite = appetite_for(group_frames_);
    depth_ = scheduler.depth_for(appetite);
    depth_.streams = std::min(depth_.streams, target_count);
    // Each CPU kernel already has every core, so more grids would only take memory.
    const bool on_cpu = device_.info().shares_host_memory;
    if (on_cpu && !scheduler.streams_chosen()) depth_.streams = 1;

    const std::size_t ample = on_cpu ? ample_cpu_grid_bytes : ample_gpu_grid_bytes;
    const std::size_t spare = (limit - appetite.total(depth_)) / depth_.streams;
    grid_bytes_ = appetite.stream_bytes + std::min(spare, ample);
    appetite.stream_bytes = grid_bytes_;
    if (scheduler.make_room(appetite.total(depth_))) job_.store_started_ = false;
  }

  void image_group(Range frames, const std::function<void(double)>& on_progress) {
    frames_ = frames;
    has_partials_ = false;
    const bool takes_one_block = job_.store_->takes_one_block(frames);
    bool is_sent = false;
    weigher_.start(frames, *job_.store_);
    job_.store_->for_each_block(frames, [&](const SampleView& samples, double fraction) {
      if (const auto [extent, used] = weigh(samples); used > 0) {
        const GriddingPlan plan = plan_for(extent, used);
        Gridder(plan, image_, samples, device_, job_.workspace_.grids)
            .run(targets_, [&](const Target& target, const Shift& shift) {
              takes_one_block ? send(target, shift) : add_to_partial(target, shift);
            });
        (takes_one_block ? is_sent : has_partials_) = true;
      }
      on_progress(fraction);
    });
    if (!is_sent) send_partials();
  }

  // Returns the extent and the number of the samples to plan for.
  std::pair<Extent, std::uint64_t> weigh(const SampleView& samples) {
    if (late_) {
      weigher_.weigh_then(samples, [late = late_](const Readback& seen) { late->add(seen); });
      return {late_->promised(), samples.size()};
    }
    const Readback readback = weigher_.weigh(samples);
    times_ = readback.times;
    return {add_censuses(readback, result_.samples), most_used_in(readback)};
  }

  GriddingPlan plan_for(const Extent& extent, std::uint64_t sample_count) {
    const HostTimer timer = device_.time({Stage::plan});
    const GriddingPlan plan =
        plan_gridding({image_, job_.settings_.epsilon, job_.settings_.corrects_w, extent,
                       sample_count, static_cast<int>(frames_.size()), grid_bytes_},
                      device_.info());
    if (!result_.gridding || plan.choice.w_terms > result_.gridding->w_terms) {
      result_.gridding = plan.choice;
    }
    return plan;
  }

  std::span<float> partial_of(const Target& target) {
    return job_.workspace_.partial_images[target.index].reserve(frames_.size() *
                                                                image_.pixel_count());
  }

  void add_to_partial(const Target& target, Shift shift) {
    shift.images = partial_of(target).data();
    shift.image_stride = image_.pixel_count();
    shift.earlier = has_partials_ ? shift.images : nullptr;
    device_.compute(target.stream).run({Stage::shift, target.pol, shift.bytes_moved()}, {shift});
  }

  // Frames without samples go this way too. Their weight is zero, so they come out as NaN.
  void send_partials() {
    if (!late_ && frames_.size() == shape_.frame_count) require_samples(result_.samples);
    Lane& first_lane = device_.compute(0);
    for (const Target& target : targets_) {
      Lane& lane = device_.compute(target.stream);
      const std::span partial = partial_of(target);
      lane.follow(first_lane);
      if (!has_partials_) lane.enqueue(clearing(partial));
      send(target, shift_of_images(partial.data(), image_, static_cast<int>(frames_.size())));
      first_lane.follow(lane);
    }
  }

  void send(const Target& target, Shift shift) {
    // Only now has every row been seen, and with it the time that the header gives.
    if (!std::exchange(has_begun_, true)) {
      const std::optional<Interval> time_jd = interval_of(times_);
      if (shape_.intervals_jd.empty() && time_jd) shape_.intervals_jd = {*time_jd};
      delivery_.begin(shape_, true);
    }
    const PendingImages images = delivery_.acquire(
        {target.product, target.pol_index, frames_.first, frames_.size()}, depth_.outputs);
    Lane& lane = device_.compute(target.stream);
    lane.enqueue(clearing(images.summaries));
    shift.weight_totals[0] = weigher_.totals(target.pol_index);
    shift.divides_by_total = true;
    delivery_.shift_and_send(shift, images, lane, target.pol);
  }

  VisibilityJob& job_;
  ImageGeometry image_;
  Delivery& delivery_;
  JobResult& result_;
  Device& device_;
  Weigher weigher_;
  CubeShape shape_;
  std::vector<Target> targets_;
  Depth depth_;
  std::size_t group_frames_ = 1;
  std::size_t grid_bytes_ = 0;
  std::shared_ptr<LateCensus> late_;  // null if the host waits for each census

  Range frames_;  // the group in hand
  TimeBounds times_{};
  bool has_partials_ = false;
  bool has_begun_ = false;
};

VisibilityJob::VisibilityJob(const VisibilityInput& input, const ImageSettings& settings,
                             Scheduler& scheduler, VisibilityWorkspace& workspace)
    : input_(input),
      settings_(settings),
      scheduler_(scheduler),
      workspace_(workspace),
      frames_(input, settings, scheduler.intake().readers()) {
  if (input.fields.size() > 1) throw Error("several fields must be split before they are imaged");
  if (input.row_count == 0) throw Error("there are no rows");
  choose(settings.pols.empty() ? std::vector{default_polarisation(input.correlations)}
                               : settings.pols);
}

void VisibilityJob::choose(const std::vector<Pol>& pols) {
  std::vector<Recipe> recipes;
  recipes.reserve(pols.size());
  for (const Pol pol : pols)
    recipes.push_back(recipe_for(pol, input_.correlations, input_.convention));
  pols_ = pols;
  store_.emplace(input_, frames_, recipes, scheduler_, workspace_.samples);
  store_started_ = false;
}

void VisibilityJob::start_store() {
  if (std::exchange(store_started_, true)) return;
  const std::span readback = workspace_.weights.readback.reserve(1);
  Lane& lane = scheduler_.device().compute(0);
  scheduler_.device().wait_for(*workspace_.tables_sent, Stage::wait_input);
  lane.enqueue(clearing(readback));
  store_->start(settings_.uv_metres, &readback.data()->times);
  lane.record(*workspace_.tables_sent);
}

Survey VisibilityJob::survey() {
  Survey found = survey_chosen();
  if (!settings_.pols.empty() || most_used(found.samples) > 0) return found;
  // Stokes I needs both hands, and many files hold data in only one.
  const std::vector<Pol> first_choice = pols_;
  for (const Pol hand : parallel_hands(input_.correlations)) {
    if (hand == first_choice.front()) continue;
    choose({hand});
    if (Survey other = survey_chosen(); most_used(other.samples) > 0) return other;
  }
  choose(first_choice);
  return found;
}

Survey VisibilityJob::survey_chosen() {
  if (scheduler_.make_room(store_->memory_bytes())) store_started_ = false;
  start_store();
  Weigher weigher(settings_, {.pixel_rad = settings_.pixel_rad}, pols_, scheduler_.device(),
                  workspace_.weights);
  Survey found{new_accounts()};
  Extent extent{};
  store_->for_each_block({0, frames_.frame_count()}, [&](const SampleView& samples, double) {
    const Readback readback = weigher.survey(samples);
    extent = widest(extent, add_censuses(readback, found.samples));
    found.time_jd = interval_of(readback.times);
  });
  if (most_used(found.samples) == 0) return found;
  found.max_uv_wavelengths = std::sqrt(extent.uv_squared);
  found.min_uv_wavelengths = extent.uv_squared > 0 ? 1 / std::sqrt(extent.inverse_uv_squared) : 0;
  found.max_w_wavelengths = extent.w;
  found.image = choose_geometry(settings_, found, smearing_ratio());
  return found;
}

void VisibilityJob::image(Delivery& delivery, JobResult& result,
                          const std::function<void(double)>& on_progress) {
  ImageGeometry geometry{settings_.width, settings_.height, settings_.pixel_rad};
  if (geometry.width == 0 || geometry.pixel_rad == 0 || settings_.pols.empty()) {
    const Survey found = survey();
    result.samples = found.samples;
    require_samples(found.samples);
    geometry = found.image;
  }
  Imaging(*this, geometry, delivery, result).run(on_progress);
}

std::vector<SampleAccount> VisibilityJob::new_accounts() const {
  std::vector<SampleAccount> accounts;
  for (const Pol pol : pols_) {
    accounts.push_back({pol});
    accounts.back().counts[static_cast<std::size_t>(Fate::not_selected)] =
        input_.row_count * input_.channel_count() - input_.padding_samples;
  }
  return accounts;
}

double VisibilityJob::smearing_ratio() const {
  double ratio = 0;
  for (const FrequencySetup& setup : input_.setups) {
    for (const Channel& channel : setup.channels) {
      ratio = std::max(ratio, channel.frequency_hz / channel.width_hz);
    }
  }
  return ratio;
}

}  // namespace uvflow
