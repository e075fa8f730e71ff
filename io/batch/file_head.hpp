#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace uvflow {

// A glance at a file's first cards, through gzip if need be. It costs one small read, where opening
// the file as an input would inflate all of it. A file that cannot be read is none of the below.
class FileHead {
 public:
  explicit FileHead(const std::filesystem::path& path);

  // True too for gzip that is too damaged to tell.
  [[nodiscard]] bool may_be_fits() const;
  // Empty or all zeros, as a machine that loses power can leave a file that it was writing.
  [[nodiscard]] bool is_blank() const { return is_blank_; }
  [[nodiscard]] bool is_own_output() const;
  [[nodiscard]] bool mentions(std::string_view text) const {
    return bytes_.find(text) != std::string::npos;
  }
  [[nodiscard]] bool is_wsclean_half() const;
  [[nodiscard]] bool is_wsclean_image() const;
  [[nodiscard]] bool is_cleaned() const;

 private:
  // From the first character of the value to the end of the card; empty if there is no such card.
  [[nodiscard]] std::string_view value_of(std::string_view key) const;

  std::string bytes_;
  bool damaged_gzip_ = false;
  bool is_blank_ = false;
};

}  // namespace uvflow
