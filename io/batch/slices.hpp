// Shares a cube's frames among workers, so that together they make what one would have.
#pragma once

#include "io/batch/job.hpp"

namespace uvflow {

// Sets the job's slice, if its cube can be shared. Returns whether that share has anything to do.
// Gridded planes are cut between any frames. Visibilities are cut between intervals or else
// channels, provided that each of those takes equally many of the input's.
bool choose_slice(OpenedJob& opened, Share share, ThreadPool& pool);

// Narrows the input and the settings to the job's slice. Whatever the settings leave to the data is
// first settled from all of them.
void narrow_to_slice(OpenedJob& opened, Pipeline& imager, ThreadPool& pool);

// The shape of the cube that a part of this shape belongs to.
CubeShape whole_shape(CubeShape part, const Slice& slice);

// Fills in whichever of the size, pixel and polarisation are left to the data.
void settle_defaults(const VisibilityInput& input, ImageSettings& settings, Pipeline& imager);

}  // namespace uvflow
