#pragma once

#include <string_view>

namespace uvflow {

// Drops .gz or .fz and then one FITS or UVFITS suffix, in any letter case. Something always stays.
std::string_view without_fits_suffix(std::string_view file_name);

// Whether the name ends in a FITS or UVFITS suffix, compressed or not.
bool has_fits_suffix(std::string_view file_name);

}  // namespace uvflow
