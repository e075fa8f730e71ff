#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace uvflow {

// Called often during long work, which it ends by throwing.
using Checkpoint = std::function<void()>;

// Throws the Error "cannot ACTION: REASON", with errno's reason.
[[noreturn]] void throw_system_error(std::string_view action);

// An open file descriptor. Failures throw Error with the system's reason.
class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::int64_t modified_ns() const;  // since 1970

  // Both move the whole span, and are safe from several threads.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
};

std::shared_ptr<const File> open_regular_file(const std::filesystem::path& path);

// The same, except that gzip, known by its content, is inflated into an unnamed
// temporary file, so that memory stays bounded and any part can be read again.
std::shared_ptr<const File> open_input(
    const std::filesystem::path& path, const Checkpoint& checkpoint = [] {});

}  // namespace uvflow
