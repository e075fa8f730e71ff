// The rules of the newest AIPS FG table.
#pragma once

#include "io/uvfits/table.hpp"
#include "io/uvfits/uvfits.hpp"

namespace uvflow::uvfits {

// Sets the flags, and notes their number. Needs the rest of the input. A rule never tests a
// parameter that the rows lack: one that cannot be honoured without it throws Error.
void read_flags(FitsReader& fits, const Extensions& extensions, VisibilityFile& file);

}  // namespace uvflow::uvfits
