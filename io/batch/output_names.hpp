#pragma once

#include <filesystem>
#include <map>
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

// Every file that the inputs read, under whatever name.
std::set<FileId> ids_of(std::span<const BatchInput> inputs);

// Hands out each output name of a run once. Safe from several threads.
class OutputNames {
 public:
  OutputNames(std::filesystem::path folder, std::span<const BatchInput> inputs);

  // An input and a field of it.
  using Owner = std::pair<std::size_t, std::size_t>;

  // FOLDER/<stem>[-<safe source name>]-<suffix>. Throws Error if the name is another owner's or an
  // input's.
  std::filesystem::path claim(std::string_view stem, std::string_view source_name,
                              std::string_view suffix, Owner owner);

 private:
  std::filesystem::path folder_;
  std::set<FileId> inputs_;
  std::multiset<std::string> stems_;
  std::mutex mutex_;
  std::map<std::string, Owner> owners_;  // of the names that could be claimed twice
};

}  // namespace uvflow
