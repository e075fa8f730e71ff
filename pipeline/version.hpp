#pragma once

namespace uvflow {

extern const char* const version;

}  // namespace uvflow
