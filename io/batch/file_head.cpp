#include "io/batch/file_head.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "io/cube/cube_header.hpp"

namespace uvflow {
namespace {

// Enough to pass an empty primary HDU and the cards that tile compression adds.
constexpr std::size_t head_bytes = 6 * fits_block_bytes;

}  // namespace

FileHead::FileHead(const std::filesystem::path& path) {
  // Opening a named pipe would hang.
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(path.c_str(), "rbe"), gzclose);
  if (!stream) return;
  bytes_.resize(head_bytes);
  const int count = gzread(stream.get(), bytes_.data(), head_bytes);
  bytes_.resize(std::max(count, 0));
  damaged_gzip_ = bytes_.empty() && gzdirect(stream.get()) == 0;
  is_blank_ = count >= 0 && !damaged_gzip_ && bytes_.find_first_not_of('\0') == std::string::npos;
}

bool FileHead::may_be_fits() const { return damaged_gzip_ || bytes_.starts_with("SIMPLE  ="); }

bool FileHead::is_own_output() const {
  // Simulated inputs are uvflow's too, as are planes saved with a copy of an image's header.
  const bool is_uv_data = value_of("CTYPE1").starts_with("COMPLEX") || !value_of("GROUPS").empty();
  return !value_of(format_version_key).empty() && !is_uv_data;
}

bool FileHead::is_wsclean_half() const {
  const std::string_view type = value_of("CTYPE1");
  return type.starts_with("U---WAV") || type.starts_with("u---wav");
}

bool FileHead::is_wsclean_image() const {
  const std::string_view origin = value_of("ORIGIN");
  return (origin.starts_with("WSClean") || origin.starts_with("AO/WSImager")) &&
         value_of("CTYPE1").starts_with("RA--");
}

bool FileHead::is_cleaned() const {
  return std::strtod(std::string(value_of("WSCNITER")).c_str(), nullptr) > 0;
}

std::string_view FileHead::value_of(std::string_view key) const {
  std::string start(key);
  start.resize(8, ' ');
  start += '=';
  for (std::size_t at = 0; at + fits_card_bytes <= bytes_.size(); at += fits_card_bytes) {
    const std::string_view card = std::string_view(bytes_).substr(at, fits_card_bytes);
    if (card.starts_with(start)) {
      return card.substr(std::min(card.find_first_not_of(" '", start.size()), card.size()));
    }
  }
  return {};
}

}  // namespace uvflow
