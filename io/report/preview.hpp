#pragma once

#include <filesystem>
#include <string>

namespace uvflow {

// A PNG text chunk: its type, keyword and text.
inline constexpr std::string_view preview_mark{"tEXtSoftware\0uvflow", 19};

// The bytes of a PNG that shows one plane of a finished cube, with a panel for each polarisation.
// Throws Error if the file is not such a cube. Safe from several threads at once.
std::string render_preview(const std::filesystem::path& image_cube);

}  // namespace uvflow
