#include "pipeline/prediction_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "pipeline/census.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

constexpr std::size_t delivered_bytes = std::size_t{64} << 20;

// The recipes for Stokes parameters are orthogonal, so their inverse is their conjugate transpose.
Mixture mixture_for(Pol correlation, std::span<const Pol> model, StokesConvention convention) {
  Mixture mixture;
  const auto add = [&](std::size_t index, Complex factor) {
    mixture.correlations[mixture.term_count] = static_cast<int>(index);
    mixture.factors[mixture.term_count++] = factor;
  };
  const std::vector<Pol> formable = formable_polarisations(model);
  if (std::count(formable.begin(), formable.end(), correlation) > 0) {
    for (const Recipe::Term& term : recipe_for(correlation, model, convention).terms)
      add(term.correlation, term.factor);
    return mixture;
  }
  if (static_cast<int>(correlation) > 0) return mixture;
  const bool is_linear = correlation <= Pol::XX;
  const std::array basis = is_linear ? std::array{Pol::XX, Pol::YY, Pol::XY, Pol::YX}
                                     : std::array{Pol::RR, Pol::LL, Pol::RL, Pol::LR};
  for (std::size_t i = 0; i < model.size(); ++i) {
    if (static_cast<int>(model[i]) < 0) continue;
    for (const auto& [index, factor] : recipe_for(model[i], basis, convention).terms) {
      if (basis.at(index) == correlation)
        add(i, conj(factor) * (0.5F / (factor * conj(factor)).re));
    }
  }
  return mixture;
}

class PredictionJob {
 public:
  PredictionJob(VisibilityInput input, const SkyModel& model, const ImageSettings& settings,
                Scheduler& scheduler, VisibilityWorkspace& workspace, Delivery& delivery,
                JobResult& result)
      : input_(without_flags(std::move(input))),
        model_(model),
        settings_{.epsilon = settings.epsilon, .corrects_w = settings.corrects_w},
        image_{model.width, model.height, model.pixel_rad},
        scheduler_(scheduler),
        device_(scheduler.device()),
        workspace_(workspace),
        delivery_(delivery),
        result_(result),
        frames_(input_, model.frequencies_hz, model.widths_hz),
        store_(input_, frames_, std::vector<Recipe>(model.pols.size()), scheduler,
               workspace.samples),
        weigher_(settings_, {}, {model.pols.front()}, device_, workspace.weights),
        row_floats_(2 * input_.channel_count() * input_.correlations.size()) {
    for (const Pol correlation : input_.correlations) {
      mix_.mixtures[mix_.correlation_count++] =
          mixture_for(correlation, model.pols, input_.convention);
    }
    if (std::none_of(mix_.mixtures, std::end(mix_.mixtures),
                     [](const Mixture& one) { return one.term_count > 0; })) {
      throw Error(fmt::format("a model of {} says nothing of {}", names_of(model.pols),
                              names_of(input_.correlations)));
    }
  }

  void run(const std::function<void(double)>& on_progress) {
    const std::size_t row_bytes = row_floats_ * sizeof(float);
    delivered_rows_ = std::clamp<std::size_t>(
        std::min(delivered_bytes, device_.memory_limit_bytes() / 16) / row_bytes, 1,
        input_.row_count);
    share_ = share_for_gridding(
        {.input_bytes = scheduler_.intake().slot_bytes(model_.planes, model_.pols.size()),
         .stream_bytes = least_gridding_bytes(image_, device_.info()),
         .output_bytes = delivered_rows_ * row_bytes,
         .fixed_bytes =
             store_.memory_bytes() + model_.pols.size() * image_.pixel_count() * sizeof(float)},
        model_.pols.size(), scheduler_);
    scheduler_.make_room(share_.total_bytes);
    workspace_.start(store_, {}, scheduler_.device());
    delivery_.begin({.width = static_cast<int>(row_floats_),
                     .height = 1,
                     .pols = {Pol::none},
                     .products = {Product::visibilities},
                     .frame_count = input_.row_count},
                    false);
    std::size_t first_row = 0;
    store_.for_each_block({0, frames_.frame_count()},
                          [&](const SampleView& samples, double fraction) {
                            for (std::size_t frame = 0; frame < frames_.frame_count(); ++frame)
                              predict_frame(samples, frame);
                            send(samples, first_row);
                            first_row += samples.row_count;
                            on_progress(fraction);
                          });
  }

 private:
  // A flagged sample has a prediction like any other.
  static VisibilityInput without_flags(VisibilityInput input) {
    input.flags.clear();
    return input;
  }

  void predict_frame(const SampleView& block, std::size_t frame) {
    const Range channels = frames_.region_of({frame, frame + 1}).channels;
    if (channels.first >= channels.end) return;
    SampleView samples = part_of(block, {{0, block.row_count}, channels});
    samples.first_frame = static_cast<int>(frame);
    samples.frame_count = 1;
    // Every polarisation has the same weights, so the first stands for all.
    SampleView first_pol = samples;
    first_pol.pol_count = 1;
    const Readback readback = weigher_.survey(first_pol);
    const std::uint64_t count = most_used_in(readback);
    if (count == 0) return;
    const GriddingTask task{.image = image_,
                            .epsilon = settings_.epsilon,
                            .corrects_w = settings_.corrects_w,
                            .extent = readback.censuses[0].extent,
                            .sample_count = count,
                            .memory_bytes = share_.grid_bytes,
                            .is_layered = true,
                            .plane = readback.plane,
                            .row_count = samples.row_count,
                            .target_count = model_.pols.size(),
                            .is_prediction = true};
    const GriddingPlan plan = plan_and_note(task, device_, result_);

    std::vector<Fetch> fetches;
    std::vector<Target> targets;
    for (std::size_t pol = 0; pol < model_.pols.size(); ++pol) {
      fetches.push_back({&model_.planes, frame * model_.pols.size() + pol, 1, model_.pols[pol]});
      targets.push_back({pol, pol, model_.pols[pol], Product::dirty, pol % share_.depth.streams});
    }
    std::array<const float*, max_polarisations> models{};
    InputSlot& slot = scheduler_.intake().next_slot(share_.depth.inputs).first;
    scheduler_.intake().fetch(slot, fetches, [&](std::size_t pol, Fetched where) {
      models.at(pol) = reinterpret_cast<const float*>(where.first);
    });
    device_.compute(0).follow(device_.upload());
    Gridder(plan, image_, samples, device_, workspace_.grids).predict(targets, models, 1);
    slot.release_after(device_.compute(0));
  }

  void send(const SampleView& block, std::size_t first_row) {
    Lane& lane = device_.compute(0);
    for (std::size_t row = 0; row < block.row_count; row += delivered_rows_) {
      const std::size_t count = std::min<std::size_t>(delivered_rows_, block.row_count - row);
      const PendingImages pending = delivery_.acquire(
          {Product::visibilities, 0, first_row + row, count}, share_.depth.outputs);
      mix_.samples = part_of(block, {{row, row + count}, {0, block.channel_count.value()}});
      mix_.correlations = reinterpret_cast<Complex*>(pending.pixels);
      lane.run({Stage::decode, Pol::none, count * row_floats_ * sizeof(float)}, {mix_});
      delivery_.send(pending, lane);
    }
  }

  VisibilityInput input_;
  const SkyModel& model_;
  ImageSettings settings_;
  ImageGeometry image_;
  Scheduler& scheduler_;
  Device& device_;
  VisibilityWorkspace& workspace_;
  Delivery& delivery_;
  JobResult& result_;
  FrameMap frames_;
  SampleStore store_;
  Weigher weigher_;
  std::size_t row_floats_;
  std::size_t delivered_rows_ = 1;
  GriddingShare share_;
  MixCorrelations mix_;
};

}  // namespace

void predict_visibilities(const VisibilityInput& input, const SkyModel& model,
                          const ImageSettings& settings, Scheduler& scheduler,
                          VisibilityWorkspace& workspace, Delivery& delivery, JobResult& result,
                          const std::function<void(double)>& on_progress) {
  validate({.pols = model.pols,
            .width = model.width,
            .height = model.height,
            .pixel_rad = model.pixel_rad,
            .epsilon = settings.epsilon});
  if (model.pols.empty() || model.width == 0 || model.pixel_rad == 0)
    throw Error("the model has no pixels");
  if (input.row_count == 0) throw Error("there are no rows");
  PredictionJob(input, model, settings, scheduler, workspace, delivery, result).run(on_progress);
}

}  // namespace uvflow
