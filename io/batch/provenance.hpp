// The HISTORY lines that say what an image was made from, and how.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/settings.hpp"

namespace uvflow {

std::vector<std::string> plane_provenance(const std::filesystem::path& input);
std::vector<std::string> visibility_provenance(const std::filesystem::path& input,
                                               const ImageSettings& settings);

std::string clean_provenance(const CleanSettings& clean, const std::filesystem::path& mask);

}  // namespace uvflow
