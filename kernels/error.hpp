#pragma once

#include <stdexcept>

#include "kernels/export.hpp"

namespace uvflow {

// A fault that ends one job. Its message is one line for the user, and names the cause; whoever
// knows which input it concerns adds the name.
class UVFLOW_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The device is unusable, so no later job can run on it either.
class UVFLOW_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace uvflow
