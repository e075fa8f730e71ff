// From the command line's files, folders and @lists to the inputs of a batch.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace uvflow {

struct BatchInput {
  std::filesystem::path path;                     // of a WSClean pair, the real half
  std::string stem;                               // what its outputs' names start with
  std::string error;                              // if not empty, why it cannot be imaged
  std::vector<std::filesystem::path> companions;  // read along with it, as a pair's other half is

  [[nodiscard]] std::vector<std::filesystem::path> paths() const {
    std::vector<std::filesystem::path> all{path};
    all.insert(all.end(), companions.begin(), companions.end());
    return all;
  }
};

// In the order given, with a folder's members sorted, and each input once. `with_psf` brings in the
// PSF pair of each WSClean pair. Throws Error only if two inputs would share an output name.
std::vector<BatchInput> list_inputs(std::span<const std::string> arguments, bool with_psf);

// The same list, for a command that writes nothing and so has no names to clash.
std::vector<BatchInput> list_inputs_to_describe(std::span<const std::string> arguments);

// The first input with the rest as its companions, or else the first that has an error.
BatchInput list_inputs_to_combine(std::span<const std::string> arguments);

// Whether a NAME-uvpsf pair lies beside this half of a NAME-uv pair.
bool has_psf_pair(const std::filesystem::path& path);

}  // namespace uvflow
