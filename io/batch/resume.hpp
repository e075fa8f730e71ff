// Whether an output that exists is the one that would be made now.
#pragma once

#include "io/batch/inputs.hpp"
#include "io/cube/fits_cube_sink.hpp"
#include "pipeline/settings.hpp"

namespace uvflow {

// Changes with the name, size, modification time or first or last bytes of any of the input's
// files, which for a folder are all those within it. Throws Error if one cannot be read.
std::string stamp_of(const BatchInput& input);

// Throws Error if the input no longer has that stamp.
void require_unchanged(const BatchInput& input, const std::string& stamp);

// Stands for everything that decides a cube's contents, and is written into its header.
// `choices` has what the settings do not, such as the field.
std::string fingerprint_of(const std::string& input_stamp, const std::string& choices,
                           const ImageSettings& settings);

// Whether every product is there, with that fingerprint and correct checksums.
bool is_done(const CubeOutput& cube, const Checkpoint& checkpoint);

// Throws Error if a product's name is taken by a file that uvflow did not write.
void require_own_outputs(const CubeOutput& cube);

// The same for a preview or a report, which is uvflow's if it has that mark near its start.
void require_own(const std::filesystem::path& path, std::string_view mark);

}  // namespace uvflow
