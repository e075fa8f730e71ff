#pragma once

#include <gtest/gtest.h>

// Skips the test if no device can be opened, as in a build without the CPU back end and no GPU.
#define UVFLOW_OPEN_OR_SKIP(opening)           \
  try {                                        \
    opening;                                   \
  } catch (const uvflow::DeviceError& error) { \
    GTEST_SKIP() << error.what();              \
  }
