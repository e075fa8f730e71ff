#include "io/batch/output_names.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"

namespace uvflow {

std::string safe_name(std::string_view source_name) {
  constexpr std::size_t max_length = 64;
  constexpr std::string_view safe =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-._";
  std::string name(source_name.substr(0, max_length));
  for (char& letter : name) {
    if (safe.find(letter) == std::string_view::npos) letter = '_';
  }
  return name;
}

std::set<FileId> ids_of(std::span<const BatchInput> inputs) {
  std::set<FileId> ids;
  for (const BatchInput& input : inputs) {
    for (const std::filesystem::path& path : input.paths()) {
      if (const auto id = id_of(path)) ids.insert(*id);
    }
  }
  return ids;
}

OutputNames::OutputNames(std::filesystem::path folder, std::span<const BatchInput> inputs)
    : folder_(std::move(folder)), inputs_(ids_of(inputs)) {
  for (const BatchInput& input : inputs) stems_.insert(input.stem);
}

std::filesystem::path OutputNames::claim(std::string_view stem, std::string_view source_name,
                                         std::string_view suffix, Owner owner) {
  const std::string start =
      fmt::format("{}{}{}", stem, source_name.empty() ? "" : "-", safe_name(source_name));
  const std::string name = fmt::format("{}-{}", start, suffix);
  std::filesystem::path path = folder_ / name;
  if (const auto id = id_of(path); id && inputs_.contains(*id)) {
    throw Error(fmt::format("{} is an input, and inputs are never replaced", path.string()));
  }
  // An input's own name outranks one made with a source's, whichever is claimed first.
  if (!source_name.empty() && stems_.contains(start)) {
    throw Error(
        fmt::format("{} is named after another input of this run: rename one", path.string()));
  }
  if (source_name.empty() && stems_.count(start) == 1) return path;
  const std::lock_guard lock(mutex_);
  if (owners_.emplace(name, owner).first->second != owner) {
    throw Error(fmt::format("{} is already another output of this run", path.string()));
  }
  return path;
}

}  // namespace uvflow
