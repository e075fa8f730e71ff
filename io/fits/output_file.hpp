#pragma once

#include <filesystem>
#include <string_view>

#include "io/fits/file.hpp"

namespace uvflow {

enum class Existing : std::uint8_t { keep, overwrite };

// Throws the Error that publishing would, so that no work is spent on an output that must be kept.
void require_free(const std::filesystem::path& path, Existing existing);

// A file that is written under a hidden name and takes its own only when whole. One that is
// destroyed unpublished is removed. Errors name the final path.
class OutputFile {
 public:
  OutputFile(std::filesystem::path path, Existing existing);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Sets the size, zero-filled. A full disk shows here, and later writes are faster.
  void reserve(std::uint64_t bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void publish();

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  Existing existing_;
  std::unique_ptr<File> file_;
};

// With any parents that are missing.
void make_folder(const std::filesystem::path& path);

void write_whole_file(const std::filesystem::path& path, std::string_view content,
                      Existing existing);

}  // namespace uvflow
