// The cards that describe an observation, in the spellings that writers use.
#pragma once

#include "io/fits/fits_reader.hpp"
#include "io/observation.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow {

// From the current HDU. The phase centre is OBSRA and OBSDEC.
Observation read_observation(const FitsReader& fits);

StokesConvention read_stokes_convention(const FitsReader& fits);

}  // namespace uvflow
