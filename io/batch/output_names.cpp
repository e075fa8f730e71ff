#include "io/batch/output_names.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

// Those that no other input has, or could make from its own with a source's name.
std::set<std::string, std::less<>> sole_stems(std::span<const BatchInput> inputs) {
  std::map<std::string_view, int> counts;
  for (const BatchInput& input : inputs) ++counts[input.stem];
  std::set<std::string, std::less<>> sole;
  for (const auto& [stem, count] : counts) {
    std::size_t dash = stem.find('-');
    while (dash != std::string_view::npos && !counts.contains(stem.substr(0, dash))) {
      dash = stem.find('-', dash + 1);
    }
    if (count == 1 && dash == std::string_view::npos) sole.emplace(stem);
  }
  return sole;
}

}  // namespace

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

OutputNames::OutputNames(std::filesystem::path folder, std::span<const BatchInput> inputs,
                         std::span<const std::filesystem::path> reserved)
    : folder_(std::move(folder)), inputs_(ids_of(inputs)), sole_stems_(sole_stems(inputs)) {
  for (const std::filesystem::path& path : reserved) {
    std::error_code ignored;
    if (equivalent(absolute(path).parent_path(), folder_, ignored)) {
      reserved_.insert(path.filename());
    }
  }
}

std::filesystem::path OutputNames::claim(std::string_view stem, std::string_view source_name,
                                         std::string_view suffix, Owner owner) {
  const std::string name = fmt::format("{}{}{}-{}", stem, source_name.empty() ? "" : "-",
                                       safe_name(source_name), suffix);
  std::filesystem::path path = folder_ / name;
  if (const auto id = id_of(path); id && inputs_.contains(*id)) {
    throw Error(fmt::format("{} is an input, and inputs are never replaced", path.string()));
  }
  if (reserved_.contains(name)) {
    throw Error(fmt::format("{} is named for a report of this run", path.string()));
  }
  if (source_name.empty() && sole_stems_.contains(stem)) return path;
  const std::lock_guard lock(mutex_);
  if (owners_.emplace(name, owner).first->second != owner) {
    throw Error(fmt::format("{} is already another output of this run", path.string()));
  }
  return path;
}

}  // namespace uvflow
