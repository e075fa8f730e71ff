#pragma once

#include <string>
#include <string_view>

#include "kernels/export.hpp"

namespace uvflow {

// Users' text, made harmless on a terminal: control characters, marks that reverse the writing
// direction and bytes that are not UTF-8 become "\x1b" and the like. Accents and other scripts
// stay.
UVFLOW_API std::string printable(std::string_view text);

}  // namespace uvflow
