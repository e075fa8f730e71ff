#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <utility>

namespace uvflow {

// Equal for every path that leads to one file.
using FileId = std::pair<dev_t, ino_t>;

// Empty, with the reason in errno, if the path leads nowhere.
inline std::optional<FileId> id_of(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

}  // namespace uvflow
