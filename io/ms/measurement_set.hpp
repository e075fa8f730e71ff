// Visibilities in a MeasurementSet (version 2), which is only ever read.
#pragma once

#include <filesystem>
#include <string>

#include "io/uvfits/uvfits.hpp"

namespace uvflow {

// Whether this is a folder that holds a casacore table and claims, or looks, to be a set.
// It needs no casacore, and never throws.
bool is_measurement_set(const std::filesystem::path& path);

// Reads the subtables, and the ids of every row. An empty `data_column` means CORRECTED_DATA where
// the set has it, and otherwise DATA. Fields have the ids of FIELD_ID, and set-ups of DATA_DESC_ID.
// Throws Error for a set that is broken or not supported, and in a build without casacore.
VisibilityFile read_measurement_set(const std::filesystem::path& path,
                                    const std::string& data_column = "");

}  // namespace uvflow
