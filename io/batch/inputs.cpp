#include "io/batch/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "io/batch/file_head.hpp"
#include "io/batch/file_id.hpp"
#include "io/batch/list_file.hpp"
#include "io/fits/file_names.hpp"
#include "io/ms/measurement_set.hpp"
#include "io/planes/pair_name.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

namespace fs = std::filesystem;

// Either half will do, so that a missing one is reported and not passed over.
std::optional<fs::path> find_psf_half(const fs::path& path) {
  std::optional<PairName> name = PairName::of(path);
  if (!name || name->is_psf) return std::nullopt;
  name->is_psf = true;
  for (const PairName& half : {*name, name->partner()}) {
    if (fs::path found = half.locate(); id_of(found)) return found;
  }
  return std::nullopt;
}

std::vector<fs::path> visible_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored;
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (!hidden && (!entry->is_directory(ignored) || is_measurement_set(entry->path())))
      files.push_back(entry->path());
  }
  if (error) throw Error(fmt::format("cannot list the folder: {}", error.message()));
  std::sort(files.begin(), files.end(),
            [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
  return files;
}

std::vector<fs::path> inputs_in_folder(const fs::path& folder) {
  std::vector<fs::path> inputs;
  std::set<fs::path> wsclean_images;
  bool has_pair = false;
  for (fs::path& path : visible_files(folder)) {
    const FileHead head(path);
    if (!head.may_be_fits() && !has_fits_suffix(path.filename().string()) &&
        !is_measurement_set(path))
      continue;
    if (head.is_own_output()) continue;
    has_pair = has_pair || head.is_wsclean_half();
    if (head.is_wsclean_image()) wsclean_images.insert(path);
    inputs.push_back(std::move(path));
  }
  if (has_pair)
    std::erase_if(inputs, [&](const fs::path& p) { return wsclean_images.contains(p); });
  if (inputs.empty()) throw Error("the folder holds no FITS files or MeasurementSets to image");
  return inputs;
}

// A shell completes a folder's name with a slash, and "." has no name at all.
fs::path with_own_name(const fs::path& folder) {
  const fs::path path = folder.has_filename() ? folder : folder.parent_path();
  std::error_code ignored;
  return path.filename() == "." || path.filename() == ".." ? canonical(path, ignored) : path;
}

class Lister {
 public:
  Lister(std::span<const std::string> arguments, bool with_psf) : with_psf_(with_psf) {
    for (const std::string& argument : arguments) add_argument(argument);
  }

  // The first two inputs that would share an output name, in words.
  [[nodiscard]] const std::string& clash() const { return clash_; }

  void add_argument(const std::string& argument) {
    if (!argument.starts_with('@') || id_of(argument)) return add_path(argument);
    const auto names = expand(argument, [&] { return read_list_file(argument.substr(1)); });
    for (const std::string& name : names) add_path(name);
  }

  std::vector<BatchInput> take() { return std::move(inputs_); }

 private:
  // The names that a folder or list stands for, or none and an entry with the reason.
  template <typename List>
  std::invoke_result_t<List> expand(const fs::path& argument, List list) {
    try {
      return list();
    } catch (const Error& error) {
      add_failure(argument, error.what());
      return {};
    }
  }

  void add_failure(const fs::path& path, const std::string& reason) {
    if (failures_.insert(path).second) inputs_.push_back({path, "", reason});
  }

  void add_path(const fs::path& path) {
    std::error_code ignored;
    if (!is_directory(path, ignored)) return add_file(path);
    if (is_measurement_set(path)) return add_file(with_own_name(path));
    for (const fs::path& file : expand(path, [&] { return inputs_in_folder(path); }))
      add_file(file);
  }

  void add_file(const fs::path& path) {
    if (const std::optional<PairName> name = PairName::of(path)) {
      if (const FileHead head(path); head.is_wsclean_half()) {
        return add_pair(path, *name, head.is_cleaned());
      }
    }
    const std::string stem(without_fits_suffix(path.filename().string()));
    if (!add_once(path, stem)) return;
    claim(path, stem, "dirty");
    if (with_psf_) claim(path, stem, "psf");
  }

  void add_pair(const fs::path& half, const PairName& name, bool cleaned) {
    if (!name.is_real) {
      const fs::path real = name.partner().locate();
      if (FileHead(real).is_wsclean_half()) return add_file(real);
    }
    if (!add_once(half, name.stem)) return;
    if (const fs::path partner = name.partner().locate(); id_of(partner)) {
      inputs_.back().companions = {partner};
    }
    claim(half, name.stem, name.is_psf ? "psf" : cleaned ? "residual" : "dirty");
    if (const auto psf = with_psf_ ? find_psf_half(half) : std::nullopt) add_file(*psf);
  }

  // A link under another name is another input: whoever made it expects an output of that name.
  bool add_once(const fs::path& path, const std::string& stem) {
    const std::optional<FileId> id = id_of(path);
    if (!id) {
      add_failure(path, fmt::format("cannot open: {}", std::generic_category().message(errno)));
      return false;
    }
    if (!seen_.emplace(*id, stem).second) return false;
    inputs_.push_back({path, stem, ""});
    return true;
  }

  void claim(const fs::path& input, const std::string& stem, std::string_view product) {
    const auto [owner, is_new] = owners_.emplace(fmt::format("{}-{}.fits", stem, product), input);
    if (is_new || !clash_.empty()) return;
    clash_ = fmt::format("{} and {} would both be imaged to {}: rename one, or run them apart",
                         owner->second.string(), input.string(), owner->first);
  }

  bool with_psf_;
  std::string clash_;
  std::vector<BatchInput> inputs_;
  std::set<std::pair<FileId, std::string>> seen_;
  std::set<fs::path> failures_;
  std::map<std::string, fs::path> owners_;  // of each output name
};

}  // namespace

std::vector<BatchInput> list_inputs(std::span<const std::string> arguments, bool with_psf) {
  Lister lister(arguments, with_psf);
  if (!lister.clash().empty()) throw Error(lister.clash());
  return lister.take();
}

std::vector<BatchInput> list_inputs_to_describe(std::span<const std::string> arguments) {
  return Lister(arguments, false).take();
}

BatchInput list_inputs_to_combine(std::span<const std::string> arguments) {
  const std::vector<BatchInput> parts = list_inputs_to_describe(arguments);
  if (parts.empty()) throw Error("there are no inputs to combine");
  BatchInput whole{parts.front().path, parts.front().stem + "-combined"};
  std::set<std::optional<FileId>> seen{id_of(whole.path)};
  for (const BatchInput& part : parts) {
    if (!part.error.empty()) return part;
    // A link is another input to a batch, but here it would count its data twice.
    if (seen.insert(id_of(part.path)).second) whole.companions.push_back(part.path);
  }
  return whole;
}

bool has_psf_pair(const std::filesystem::path& path) { return find_psf_half(path).has_value(); }

}  // namespace uvflow
