#include "io/batch/resume.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>

#include "io/batch/file_head.hpp"
#include "io/fits/header_scan.hpp"
#include "kernels/error.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

namespace fs = std::filesystem;

// 64-bit FNV-1a, which unlike std::hash is the same in every build.
std::string hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

// These give every setting as text. Their bindings stop compiling when the settings gain a member,
// so that none can be forgotten here.
std::string text_of(const CleanSettings& settings) {
  const auto& [max_iterations, gain, major_gain, threshold_jy, auto_threshold_sigma,
               auto_mask_sigma, mask, beam] = settings;
  std::string text = fmt::format("clean {} {} {} {} {} {}", max_iterations, gain, major_gain,
                                 threshold_jy, auto_threshold_sigma, auto_mask_sigma);
  if (beam)
    text += fmt::format(" beam {} {} {}", beam->major_deg, beam->minor_deg, beam->angle_deg);
  if (mask) {
    text += fmt::format(
        " mask {} {} {} {}", mask->width, mask->height, mask->pol_count,
        hash_of({reinterpret_cast<const char*>(mask->allowed.data()), mask->allowed.size()}));
  }
  return text;
}

std::string text_of(const ImageSettings& settings) {
  const auto& [pols, psf, clean, width, height, pixel_rad, epsilon, corrects_w, max_w_wavelengths,
               weighting, taper_rad, uv_wavelengths, uv_metres, channels, times, channels_out,
               intervals_out] = settings;
  std::string text = names_of(pols);
  const auto add = [&](const auto&... values) { ((text += fmt::format(" {}", values)), ...); };
  add(psf, width, height, pixel_rad, epsilon, corrects_w, taper_rad, channels_out, intervals_out);
  if (clean) add(text_of(*clean));
  add(max_w_wavelengths.value_or(-1));
  add(static_cast<int>(weighting.scheme), weighting.robustness);
  add(uv_wavelengths.min, uv_wavelengths.max, uv_metres.min, uv_metres.max);
  for (const auto* ranges : {&channels, &times}) {
    add(ranges->size());
    for (const IndexRange& range : *ranges) add(range.first, range.last);
  }
  return text;
}

std::string stamp_of_file(const fs::path& path) {
  constexpr std::uint64_t sample_bytes = 32 << 10;
  const auto file = open_regular_file(path);
  const std::uint64_t size = file->size();
  std::vector<unsigned char> sample(std::min(size, sample_bytes));
  uLong crc = 0;
  for (const std::uint64_t offset : {std::uint64_t{0}, size - sample.size()}) {
    file->read(offset, std::as_writable_bytes(std::span(sample)));
    crc = crc32(crc, sample.data(), sample.size());
  }
  return fmt::format("{} {} {} {}\n", path.filename().string(), size, file->modified_ns(), crc);
}

std::vector<fs::path> files_in(const fs::path& path) {
  std::error_code ignored;
  if (!is_directory(path, ignored)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    // Merely reading a casacore table rewrites its lock.
    if (entry.is_regular_file() && entry.path().filename() != "table.lock") files.push_back(entry);
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool is_whole_output(const fs::path& path, const std::string& fingerprint,
                     const Checkpoint& checkpoint) {
  try {
    const auto file = open_regular_file(path);
    const std::optional<HeaderScan> header = HeaderScan::at(*file, 0);
    return header && header->text(std::string(fingerprint_key)) == fingerprint &&
           is_whole(*file, checkpoint);
  } catch (const Error&) {
    checkpoint();
    return false;
  }
}

void require_blank_or(const fs::path& path, const std::function<bool(const FileHead&)>& is_own) {
  // Asked first, as another run may publish it at any moment.
  if (std::error_code ignored; !exists(path, ignored)) return;
  const FileHead head(path);
  if (!is_own(head) && !head.is_blank()) require_free(path, Existing::keep);
}

}  // namespace

std::string stamp_of(const BatchInput& input) {
  std::string text;
  for (const fs::path& path : input.paths()) {
    for (const fs::path& file : files_in(path)) text += stamp_of_file(file);
  }
  return hash_of(text);
}

void require_unchanged(const BatchInput& input, const std::string& stamp) {
  std::error_code ignored;
  for (const fs::path& path : input.paths()) {
    if (!exists(path, ignored)) throw Error("the input vanished while it was being imaged");
  }
  if (stamp_of(input) != stamp) throw Error("the input changed while it was being imaged");
}

std::string fingerprint_of(const std::string& input_stamp, const std::string& choices,
                           const ImageSettings& settings) {
  return fmt::format("{}-{}", input_stamp,
                     hash_of(fmt::format("{}\n{}\n{}", version, text_of(settings), choices)));
}

bool is_done(const CubeOutput& cube, const Checkpoint& checkpoint) {
  return std::all_of(cube.paths.begin(), cube.paths.end(), [&](const auto& product) {
    return is_whole_output(product.second, cube.fingerprint, checkpoint);
  });
}

void require_own_outputs(const CubeOutput& cube) {
  for (const auto& [product, path] : cube.paths) require_blank_or(path, &FileHead::is_own_output);
}

void require_own(const fs::path& path, std::string_view mark) {
  require_blank_or(path, [&](const FileHead& head) { return head.mentions(mark); });
}

}  // namespace uvflow
