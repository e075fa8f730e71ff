#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "io/batch/file_id.hpp"
#include "io/batch/inputs.hpp"

namespace uvflow {

// A source's name, reduced to letters, digits and "+-._", so that it cannot steer a path.
std::string safe_name(std::string_view source_name);

// Hands out each output name of a run once. Safe from several threads.
class OutputNames {
 public:
  OutputNames(std::filesystem::path folder, std::span<const BatchInput> inputs);

  // FOLDER/<stem>[-<safe source name>]-<suffix>. Throws Error if the name was claimed before, or
  // is an input's.
  std::filesystem::path claim(std::string_view stem, std::string_view source_name,
                              std::string_view suffix);

 private:
  std::filesystem::path folder_;
  std::set<FileId> inputs_;
  std::mutex mutex_;
  std::set<std::string> claimed_;
};

}  // namespace uvflow
