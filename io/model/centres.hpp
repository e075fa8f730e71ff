// Whether two things that must lie on one another do.
#pragma once

#include <string>

#include "io/observation.hpp"

namespace uvflow {

struct NamedCentre {
  std::string name;  // for messages, such as "the model"
  SkyPosition position;
};

// Throws Error, with both positions, if they are further apart than the tolerance. That is never
// less than 1e-9 degrees, which is all that many headers keep.
void require_same_centre(const NamedCentre& first, const NamedCentre& second, double tolerance_rad);

// The same for an image that is laid on the data, whose frames must agree too. What either does not
// state is not compared.
void require_aligned(const std::string& name, const Observation& image, const Observation& data,
                     double tolerance_rad);

// True too if either is not stated. Converters and imagers relabel J2000 as ICRS, and the reverse,
// with no change to the numbers, so those count as one.
bool frames_agree(const Observation& first, const Observation& second);

// Such as "ICRS" or "FK4 1950"; empty if the frame is not stated.
std::string frame_name(const Observation& observation);

}  // namespace uvflow
