#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace uvflow {

// An open file descriptor. Failures throw Error with the system's reason.
class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t size() const;

  // Both move the whole span, and are safe from several threads.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
};

// Opens a regular file for reading. Gzip, known by its content, is inflated into an unnamed
// temporary file, so that memory stays bounded and any part can be read again.
std::shared_ptr<const File> open_input(const std::filesystem::path& path);

}  // namespace uvflow
