#pragma once

#include "io/batch/job.hpp"

namespace uvflow {

// Reads the mask into the job's settings. That needs the image's geometry, so whatever was left to
// the data is settled first. Throws Error if the mask is not of that image.
void fit_mask(const std::filesystem::path& path, OpenedJob& opened, Pipeline& imager,
              ThreadPool& pool);

}  // namespace uvflow
