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
  // Joins in writing another OutputFile's hidden file, which stays that one's to remove.
  OutputFile(std::filesystem::path path, Existing existing, std::filesystem::path partial_path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& partial_path() const { return partial_path_; }

  // Sets the size, zero-filled. A full disk shows here, and later writes are faster.
  void reserve(std::uint64_t bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  // Hands what was written to the filesystem, for other machines to see.
  void flush() const;
  void publish();

 private:
  bool create_and_lock();
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  Existing existing_;
  std::unique_ptr<File> file_;
  bool removes_partial_ = false;
};

// Removes the hidden files that killed runs left in the folder. A live run holds locks on its own.
void remove_leftovers(const std::filesystem::path& folder);

// With any parents that are missing.
void make_folder(const std::filesystem::path& path);

void require_writable(const std::filesystem::path& folder);

void write_whole_file(const std::filesystem::path& path, std::string_view content,
                      Existing existing);

}  // namespace uvflow
