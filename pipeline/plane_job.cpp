#include "pipeline/plane_job.hpp"

#include <algorithm>
#include <utility>

#include "kernels/error.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

// Small frames travel together, so that launches and events are paid for once a batch.
constexpr std::size_t batch_cells = std::size_t{1} << 21;
constexpr std::size_t max_batch_frames = 4096;
constexpr double transform_accuracy = 1e-6;

// l runs against x and m with y, so exp(-2πi (u l + v m)) is exp(+i) in u and exp(-i) in v.
FrequencyAxis frequency_axis(const UvAxis& axis, int sign) {
  const auto origin = static_cast<int>((axis.origin % axis.size + axis.size) % axis.size);
  return {axis.size, origin, axis.step > 0 ? sign : -sign};
}

class PlaneJob {
 public:
  PlaneJob(const PlaneInput& input, const ImageSettings& settings, Scheduler& scheduler,
           PlaneWorkspace& workspace, Delivery& delivery)
      : input_(input),
        scheduler_(scheduler),
        device_(scheduler.device()),
        workspace_(workspace),
        delivery_(delivery),
        cell_count_(static_cast<std::size_t>(input.u.size) * input.v.size),
        batch_frames_(std::clamp<std::size_t>(batch_cells / cell_count_, 1,
                                              std::min(input.frame_count, max_batch_frames))),
        pitch_(device_.info().half_plane_pitch(input.u.size)) {
    shape_ = cube_shape(input, settings);
    has_psf_ = settings.psf;
    if (settings.clean)
      cleaner_.emplace(*settings.clean, shape_, true, transform_accuracy, device_,
                       workspace.cleaning);
    recipes_ = recipes_for(shape_.pols, input.pols(), input.convention);
    needed_ = correlations_in(recipes_);
  }

  void run(JobResult& result, const std::function<void(double)>& on_progress) {
    const Appetite needs = appetite();
    depth_ = scheduler_.depth_for(needs);
    scheduler_.make_room(needs.total(depth_));
    delivery_.begin(shape_, input_.weight.has_value());
    for (std::size_t first = 0; first < input_.frame_count; first += batch_frames_) {
      const std::size_t count = std::min(batch_frames_, input_.frame_count - first);
      const auto report = [&] {
        on_progress(static_cast<double>(first + count) / input_.frame_count);
      };
      if (cleaner_) cleaner_->start(first, count);
      image_batch(first, count);
      if (cleaner_) cleaner_->finish(report, delivery_, depth_.outputs, result);
      report();
    }
  }

 private:
  // The frames in one input slot.
  struct Batch {
    std::size_t first_frame;
    std::size_t frame_count;
    InputSlot& slot;
    PlaneWorkspace::Arrivals& arrivals;
    std::span<double> weight_totals;
    std::array<std::vector<Fetched>, max_polarisations> parts;  // by correlation
    std::array<bool, max_polarisations> arrived{}, counted{};
  };

  [[nodiscard]] std::size_t half_plane_cells() const {
    return batch_frames_ * input_.v.size * pitch_;
  }

  [[nodiscard]] Appetite appetite() const {
    Appetite appetite{
        .stream_bytes = sizeof(Complex) * batch_frames_ *
                        device_.info().real_transform_cells(input_.u.size, input_.v.size),
        .output_bytes = sizeof(float) * cell_count_ * batch_frames_,
        .fixed_bytes = cleaner_ ? cleaner_->memory_bytes(batch_frames_) : 0};
    for (const int correlation : needed_) {
      for (const Records& part : input_.correlations[correlation].parts) {
        appetite.input_bytes += scheduler_.intake().slot_bytes(part, batch_frames_);
      }
    }
    return appetite;
  }

  void image_batch(std::size_t first_frame, std::size_t frame_count) {
    std::vector<Fetch> fetches;
    std::vector<int> correlation_of_fetch;
    for (const int correlation : needed_) {
      const CorrelationPlanes& planes = input_.correlations[correlation];
      for (const Records& part : planes.parts) {
        fetches.push_back({&part, first_frame, frame_count, planes.pol});
        correlation_of_fetch.push_back(correlation);
      }
    }
    const auto [slot, number] = scheduler_.intake().next_slot(depth_.inputs);
    PlaneWorkspace::Arrivals& arrivals = workspace_.arrivals[number];
    Batch batch{
        first_frame, frame_count, slot, arrivals,
        arrivals.weight_totals.reserve(input_.weight ? max_polarisations * batch_frames_ : 0)};

    // Correlations come in the order that the polarisations need them.
    std::size_t next_pol = 0;
    scheduler_.intake().fetch(slot, fetches, [&](std::size_t fetch, Fetched where) {
      const int correlation = correlation_of_fetch[fetch];
      batch.parts[correlation].push_back(where);
      if (batch.parts[correlation].size() < input_.correlations[correlation].parts.size()) return;
      announce(batch, correlation);
      for (; next_pol < recipes_.size() && has_arrived(batch, recipes_[next_pol]); ++next_pol) {
        image_product(batch, next_pol, Product::dirty);
        if (has_psf_ || cleaner_) image_product(batch, next_pol, Product::psf);
      }
    });
  }

  static bool has_arrived(const Batch& batch, const Recipe& recipe) {
    return std::all_of(recipe.terms.begin(), recipe.terms.end(),
                       [&](const Recipe::Term& term) { return batch.arrived[term.correlation]; });
  }

  // Records when a correlation is ready for use: uploaded, and with its weights summed.
  void announce(Batch& batch, int correlation) {
    Lane* lane = &device_.upload();
    if (input_.weight) {
      lane = &device_.compute(correlation % depth_.streams);
      lane->follow(device_.upload());
      const std::span totals(totals_of(batch, correlation), batch.frame_count);
      const SumWeights sum{cells_of(batch, correlation), cell_count_,
                           static_cast<int>(batch.frame_count), totals.data()};
      lane->run({Stage::weight, input_.correlations[correlation].pol, bytes_of(batch, correlation)},
                {clearing(totals), sum});
    }
    lane->record(*batch.arrivals.ready[correlation]);
    batch.arrived[correlation] = true;
  }

  void image_product(Batch& batch, std::size_t pol_index, Product product) {
    const Recipe& recipe = recipes_[pol_index];
    // A polarisation keeps to its stream. Where there are few, batches take turns with the rest.
    const std::size_t stream =
        (batch.first_frame / batch_frames_ * recipes_.size() + pol_index) % depth_.streams;
    Lane& lane = device_.compute(stream);
    const bool is_sent = product == Product::dirty || has_psf_;
    PendingImages images;
    if (is_sent) {
      images = delivery_.acquire({product, pol_index, batch.first_frame, batch.frame_count},
                                 depth_.outputs);
      images.download_ns = time_for_download(batch);
      lane.enqueue(clearing(images.summaries));
    }

    Aggregate aggregate{
        .x = frequency_axis(input_.u, 1),
        .y = frequency_axis(input_.v, -1),
        .stored_rows = input_.v.size,
        .frame_count = static_cast<int>(batch.frame_count),
        .term_count = static_cast<int>(recipe.terms.size()),
        .of_weights = product == Product::psf,
        .half_planes = workspace_.half_planes[stream].reserve(half_plane_cells()).data(),
        .pitch = pitch_,
        .summaries = images.summaries.data()};
    std::size_t read_bytes = 0;
    for (int i = 0; i < aggregate.term_count; ++i) {
      const auto [correlation, factor] = recipe.terms[i];
      const Complex psf_factor{1.0F / aggregate.term_count, 0};
      aggregate.terms[i] = {
          cells_of(batch, correlation),
          aggregate.of_weights ? psf_factor : factor * static_cast<float>(input_.gain),
          totals_of(batch, correlation), !std::exchange(batch.counted[correlation], true)};
      read_bytes += bytes_of(batch, correlation);
      lane.wait(*batch.arrivals.ready[correlation]);
    }

    if (needs_no_shift(images)) {
      transform_half_planes(aggregate, device_.info(), lane, recipe.pol, read_bytes, &images);
      delivery_.send(images, lane);
      return batch.slot.release_after(lane);
    }
    Shift shift = transform_half_planes(aggregate, device_.info(), lane, recipe.pol, read_bytes);
    std::tie(shift.x, shift.y) = shift_axes();
    for (int i = 0; i < 2; ++i) shift.weight_totals[i] = aggregate.terms[i].weight_totals;
    if (is_sent) delivery_.shift_and_send(shift, images, lane, recipe.pol);
    if (cleaner_) {
      lane.follow(device_.compute(0));
      cleaner_->take(shift, product, pol_index, lane);
      device_.compute(0).follow(lane);
    }
    batch.slot.release_after(lane);
  }

  // Planes in pinned memory upload without a pause, so a download can take nearly its share of
  // that.
  [[nodiscard]] double time_for_download(const Batch& batch) const {
    const bool is_last = batch.first_frame + batch.frame_count == input_.frame_count &&
                         batch.arrived[needed_.back()];
    const bool is_pinned =
        input_.correlations[needed_.back()].parts.front().space == MemorySpace::pinned;
    if (is_last || !is_pinned || cleaner_ || device_.upload_bytes_per_ns() == 0) return 0;
    double upload_ns = 0;
    for (const int correlation : needed_)
      upload_ns += bytes_of(batch, correlation) / device_.upload_bytes_per_ns();
    return 0.9 * upload_ns / (shape_.pols.size() * shape_.products.size());
  }

  [[nodiscard]] std::pair<ShiftAxis, ShiftAxis> shift_axes() const {
    return {{shape_.width, shape_.width, shape_.width / 2, shape_.pixel_x_rad},
            {shape_.height, shape_.height, shape_.height / 2, shape_.pixel_y_rad}};
  }

  // Where centring is all that a shift would do, a change of signs spares a pass over the memory.
  [[nodiscard]] bool needs_no_shift(const PendingImages& images) const {
    const auto [x, y] = shift_axes();
    return images.stays_on_gpu && !input_.weight && x.size % 2 == 0 && y.size % 2 == 0 &&
           !reaches_horizon(x, y) &&
           reinterpret_cast<std::uintptr_t>(images.pixels) % alignof(Complex) == 0;
  }

  [[nodiscard]] PlaneCells cells_of(const Batch& batch, int correlation) const {
    const auto values_of = [&](const Field& field) {
      const Fetched& part = batch.parts[correlation].at(field.part);
      const CorrelationPlanes& planes = input_.correlations[correlation];
      CellValues values{part.first + field.offset_bytes,
                        planes.parts[field.part].record_bytes / cell_count_, part.stride,
                        field.encoding};
      if (planes.strides.empty()) return values;
      const CellStrides& strides = planes.strides[field.part];
      values.cell_stride = strides.u_bytes;
      values.row_stride = strides.v_bytes;
      if (strides.v_bytes != strides.u_bytes * input_.u.size) values.row_cells = input_.u.size;
      return values;
    };
    return {values_of(input_.real), values_of(input_.imaginary),
            input_.weight ? values_of(*input_.weight) : CellValues{}};
  }

  [[nodiscard]] double* totals_of(const Batch& batch, int correlation) const {
    return input_.weight ? &batch.weight_totals[correlation * batch_frames_] : nullptr;
  }

  [[nodiscard]] std::size_t bytes_of(const Batch& batch, int correlation) const {
    std::size_t bytes = 0;
    for (const Records& part : input_.correlations[correlation].parts) bytes += part.record_bytes;
    return bytes * batch.frame_count;
  }

  const PlaneInput& input_;
  Scheduler& scheduler_;
  Device& device_;
  PlaneWorkspace& workspace_;
  Delivery& delivery_;
  std::size_t cell_count_;
  std::size_t batch_frames_;
  int pitch_;
  CubeShape shape_;
  std::vector<Recipe> recipes_;
  std::vector<int> needed_;  // correlations
  bool has_psf_ = false;
  std::optional<Cleaner> cleaner_;
  Depth depth_;
};

}  // namespace

PlaneWorkspace::Arrivals::Arrivals(Device& device) : weight_totals(device) {
  for (auto& event : ready) event = device.backend().make_event(EventUse::long_wait);
}

CubeShape cube_shape(const PlaneInput& input, const ImageSettings& settings) {
  if ((settings.psf || settings.clean) && !input.weight) {
    throw Error(std::string(settings.clean ? "CLEAN" : "a PSF") +
                " needs weights, and these planes have none");
  }
  CubeShape shape{input.u.size, input.v.size};
  if (input.has_scale) {
    shape.pixel_x_rad = input.u.pixel_rad();
    shape.pixel_y_rad = input.v.pixel_rad();
  }
  shape.pols = settings.pols.empty() ? default_plane_polarisations(input.pols()) : settings.pols;
  shape.products = products_of(settings);
  shape.frame_count = input.frame_count;
  return shape;
}

void image_planes(const PlaneInput& input, const ImageSettings& settings, Scheduler& scheduler,
                  PlaneWorkspace& workspace, Delivery& delivery, JobResult& result,
                  const std::function<void(double)>& on_progress) {
  const auto is_side = [](int side) { return side >= 1 && side <= max_image_side; };
  if (!is_side(input.u.size) || !is_side(input.v.size) || input.frame_count == 0 ||
      input.correlations.empty() || input.correlations.size() > max_polarisations) {
    throw Error("the planes have no cells, or more than can be imaged");
  }
  PlaneJob(input, settings, scheduler, workspace, delivery).run(result, on_progress);
}

}  // namespace uvflow
