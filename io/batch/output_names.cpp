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

OutputNames::OutputNames(std::filesystem::path folder, std::span<const BatchInput> inputs)
    : folder_(std::move(folder)) {
  for (const BatchInput& input : inputs) {
    if (const auto id = id_of(input.path)) inputs_.insert(*id);
  }
}

std::filesystem::path OutputNames::claim(std::string_view stem, std::string_view source_name,
                                         std::string_view suffix) {
  const std::string name = fmt::format("{}{}{}-{}", stem, source_name.empty() ? "" : "-",
                                       safe_name(source_name), suffix);
  std::filesystem::path path = folder_ / name;
  if (const auto id = id_of(path); id && inputs_.contains(*id)) {
    throw Error(fmt::format("{} is an input, and inputs are never replaced", path.string()));
  }
  const std::lock_guard lock(mutex_);
  if (!claimed_.insert(name).second) {
    throw Error(fmt::format("{} is already another output of this run", path.string()));
  }
  return path;
}

}  // namespace uvflow
