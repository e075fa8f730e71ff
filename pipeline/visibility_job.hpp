#pragma once

#include "pipeline/cleaner.hpp"
#include "pipeline/gridder.hpp"
#include "pipeline/survey.hpp"
#include "pipeline/weigher.hpp"

namespace uvflow {

// Memory that visibility jobs hand on to each other.
struct VisibilityWorkspace {
  VisibilityWorkspace(Device& device, CleanBuffers& shared)
      : samples(device),
        weights(device),
        grids(device),
        cleaning(shared),
        partial_images(device),
        tables_sent(device.backend().make_event(EventUse::long_wait)) {}

  // Starts the store, once the last one's tables have left their staging memory.
  void start(SampleStore& store, const UvRange& uv_metres, Device& device);

  SampleBuffers samples;
  WeightBuffers weights;
  GridBuffers grids;
  CleanBuffers& cleaning;
  OnDemand<Buffer<float>> partial_images;  // one a target, summed over blocks
  std::unique_ptr<Event> tables_sent;      // so that their staging memory may be written again
};

// One field's visibilities, with what is needed to read them.
class VisibilityJob {
 public:
  VisibilityJob(const VisibilityInput& input, const ImageSettings& settings, Scheduler& scheduler,
                VisibilityWorkspace& workspace);

  // Reads every selected sample. If the settings name no polarisation it settles that too.
  Survey survey();

  // Enqueues the whole job, and fills in the result's account of it.
  void image(Delivery& delivery, JobResult& result, const std::function<void(double)>& on_progress);

 private:
  class Imaging;

  void run_passes(const ImageGeometry& image, Delivery& delivery, JobResult& result,
                  const std::function<void(double)>& on_progress);
  void choose(const std::vector<Pol>& pols);
  void start_store();
  Survey survey_chosen();
  [[nodiscard]] std::vector<SampleAccount> new_accounts() const;
  [[nodiscard]] double smearing_ratio() const;

  const VisibilityInput& input_;
  const ImageSettings& settings_;
  Scheduler& scheduler_;
  VisibilityWorkspace& workspace_;
  FrameMap frames_;
  std::vector<Pol> pols_;
  std::optional<SampleStore> store_;
  bool store_started_ = false;
};

}  // namespace uvflow
