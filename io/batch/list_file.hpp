#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace uvflow {

// The names in a text file, one a line, without blank lines, lines that start with #, and the
// blanks or quotes around a name. Throws Error if it is unreadable, not UTF-8 text, or names
// nothing.
std::vector<std::string> read_list_file(const std::filesystem::path& path);

}  // namespace uvflow
