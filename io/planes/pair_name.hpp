// WSClean's NAME-uv-real.fits and NAME-uv-imag.fits, which only their names tell apart.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace uvflow {

struct PairName {
  std::filesystem::path folder;
  std::string stem;     // NAME
  bool is_psf = false;  // -uvpsf- and not -uv-
  bool is_real = true;
  std::string suffix;  // such as .fits.gz

  // Empty unless the file is named as half of a pair.
  static std::optional<PairName> of(const std::filesystem::path& path);

  [[nodiscard]] PairName partner() const;
  // The file of this name or else, since halves may be compressed one by one, one that exists with
  // another FITS suffix.
  [[nodiscard]] std::filesystem::path locate() const;
};

}  // namespace uvflow
