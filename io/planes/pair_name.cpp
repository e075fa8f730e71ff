#include "io/planes/pair_name.hpp"

#include "io/fits/file_names.hpp"

namespace uvflow {
namespace {

std::string ending(bool is_psf, bool is_real) {
  return std::string(is_psf ? "-uvpsf" : "-uv") + (is_real ? "-real" : "-imag");
}

}  // namespace

std::optional<PairName> PairName::of(const std::filesystem::path& path) {
  const std::string file_name = path.filename().string();
  const std::string_view name = without_fits_suffix(file_name);
  for (const bool psf : {false, true}) {
    for (const bool real : {false, true}) {
      const std::string end = ending(psf, real);
      if (!name.ends_with(end)) continue;
      return PairName{path.parent_path(), file_name.substr(0, name.size() - end.size()), psf, real,
                      file_name.substr(name.size())};
    }
  }
  return std::nullopt;
}

PairName PairName::partner() const { return {folder, stem, is_psf, !is_real, suffix}; }

std::filesystem::path PairName::locate() const {
  const std::string name = stem + ending(is_psf, is_real);
  for (const char* candidate : {suffix.c_str(), ".fits", ".fits.gz", ".fits.fz"}) {
    std::error_code ignored;
    if (auto path = folder / (name + candidate); exists(path, ignored)) return path;
  }
  return folder / (name + suffix);
}

}  // namespace uvflow
