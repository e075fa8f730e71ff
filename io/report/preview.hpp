#pragma once

#include <filesystem>
#include <string>

namespace uvflow {

// The bytes of a PNG that shows one plane of a finished cube, with a panel for each polarisation.
// Throws Error if the file is not such a cube. Safe from several threads at once.
std::string render_preview(const std::filesystem::path& image_cube);

}  // namespace uvflow
