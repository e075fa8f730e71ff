#pragma once

#include "pipeline/sky_model.hpp"
#include "pipeline/visibility_job.hpp"

namespace uvflow {

// Enqueues the whole job: see Pipeline::predict.
void predict_visibilities(const VisibilityInput& input, const SkyModel& model,
                          const ImageSettings& settings, Scheduler& scheduler,
                          VisibilityWorkspace& workspace, Delivery& delivery, JobResult& result,
                          const std::function<void(double)>& on_progress);

}  // namespace uvflow
