#include "io/fits/file_names.hpp"

#include <algorithm>
#include <cctype>

namespace uvflow {
namespace {

std::string_view without(std::string_view name, std::string_view lower_case_suffix) {
  if (name.size() <= lower_case_suffix.size()) return name;
  const bool matches =
      std::equal(lower_case_suffix.rbegin(), lower_case_suffix.rend(), name.rbegin(),
                 [](char wanted, unsigned char letter) { return wanted == std::tolower(letter); });
  return matches ? name.substr(0, name.size() - lower_case_suffix.size()) : name;
}

}  // namespace

std::string_view without_fits_suffix(std::string_view file_name) {
  const std::string_view name = without(without(file_name, ".gz"), ".fz");
  for (const char* suffix : {".fits", ".fit", ".fts", ".uvfits", ".uvfit", ".uvf", ".uvp", ".uvtab",
                             ".fitab", ".idifits", ".fitsidi", ".ms"}) {
    if (const std::string_view stem = without(name, suffix); stem != name) return stem;
  }
  return name;
}

bool has_fits_suffix(std::string_view file_name) {
  // Any file may be gzipped, but only FITS is fpacked.
  return without_fits_suffix(file_name) != without(file_name, ".gz");
}

}  // namespace uvflow
