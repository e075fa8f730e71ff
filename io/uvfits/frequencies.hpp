// Each channel's frequency, from the FREQ axis and the AIPS FQ table.
#pragma once

#include "io/uvfits/axes.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow::uvfits {

// One setup, unless rows choose among several by a FREQSEL parameter.
std::vector<FrequencySetup> read_setups(FitsReader& fits, const Extensions& extensions,
                                        const Axes& axes, bool rows_choose);

}  // namespace uvflow::uvfits
