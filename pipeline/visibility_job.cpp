#include "pipeline/visibility_job.hpp"

#include <algorithm>
#include <utility>

#include "kernels/error.hpp"
#include "pipeline/census.hpp"
#include "pipeline/recipe.hpp"

namespace uvflow {
namespace {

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

void VisibilityWorkspace::start(SampleStore& store, const UvRange& uv_metres, Device& device) {
  const std::span readback = weights.readback.reserve(1);
  Lane& lane = device.compute(0);
  device.wait_for(*tables_sent, Stage::wait_input);
  lane.enqueue(clearing(readback));
  store.start(uv_metres, &readback.data()->times);
  lane.record(*tables_sent);
}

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
  const std::vector<Recipe> recipes = recipes_for(pols, input_.correlations, input_.convention);
  pols_ = pols;
  store_.emplace(input_, frames_, recipes, scheduler_, workspace_.samples);
  store_started_ = false;
}

void VisibilityJob::start_store() {
  if (std::exchange(store_started_, true)) return;
  workspace_.start(*store_, settings_.uv_metres, scheduler_.device());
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
  run_passes(geometry, delivery, result, on_progress);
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
