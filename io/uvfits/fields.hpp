// The phase centres, from the AIPS SU table or from the header.
#pragma once

#include "io/uvfits/axes.hpp"
#include "io/uvfits/uvfits.hpp"

namespace uvflow::uvfits {

// Sets the fields, and makes the observation describe the first. Needs the layout and the setups.
void read_fields(FitsReader& fits, const Extensions& extensions, const Axes& axes,
                 VisibilityFile& file);

}  // namespace uvflow::uvfits
