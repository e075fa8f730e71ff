#pragma once

#include <gtest/gtest.h>

#include "io/planes/planes.hpp"
#include "kernels/error.hpp"
#include "tests/support/fits_builder.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {

inline PlaneFile open_plane_file(const std::filesystem::path& path) {
  FitsReader fits(open_input(path));
  return read_planes(fits, path);
}

inline testing::AssertionResult refused(const std::filesystem::path& path, std::string_view words) {
  try {
    open_plane_file(path);
  } catch (const Error& error) {
    const bool names_cause = std::string_view(error.what()).find(words) != std::string_view::npos;
    return testing::AssertionResult(names_cause) << error.what();
  }
  return testing::AssertionFailure() << "accepted";
}

// Values count up, and wrap so that they fit any BITPIX.
inline FitsImage numbered(FitsImage image) {
  for (std::size_t i = 0; i < image.size(); ++i) image.values.push_back(i % 241);
  return image;
}

// One field of every cell of every frame.
inline std::vector<double> decoded(const PlaneInput& input, int correlation, const Field& field) {
  const Records& records = input.correlations.at(correlation).parts.at(field.part);
  std::vector<std::byte> bytes(records.record_bytes * input.frame_count);
  records.read(0, bytes);
  const std::size_t cell_bytes = records.record_bytes / input.u.size / input.v.size;
  std::vector<double> values;
  for (std::size_t at = field.offset_bytes; at < bytes.size(); at += cell_bytes) {
    values.push_back(decode(&bytes[at], field.encoding));
  }
  return values;
}

}  // namespace uvflow::test
