#include "io/fits/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "io/fits/inflate.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

struct stat status_of(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) throw_system_error("inspect the file");
  return status;
}

bool is_gzip(const File& file) {
  std::array<std::byte, 2> magic{};
  if (file.size() >= magic.size()) file.read(0, magic);
  return magic == std::array{std::byte{0x1f}, std::byte{0x8b}};
}

}  // namespace

void throw_system_error(std::string_view action) {
  throw Error(fmt::format("cannot {}: {}", action, std::generic_category().message(errno)));
}

File::~File() { close(descriptor_); }

std::uint64_t File::size() const { return status_of(descriptor_).st_size; }

std::int64_t File::modified_ns() const {
  const timespec time = status_of(descriptor_).st_mtim;
  return time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error("read");
    if (count == 0) throw Error("the file ends early: it is truncated, or shrank while being read");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::shared_ptr<const File> open_regular_file(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would hang before it could be refused.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw_system_error("open");
  auto file = std::make_shared<const File>(descriptor);
  if (!S_ISREG(status_of(descriptor).st_mode)) throw Error("not a regular file");
  return file;
}

std::shared_ptr<const File> open_input(const std::filesystem::path& path,
                                       const Checkpoint& checkpoint) {
  const auto file = open_regular_file(path);
  return is_gzip(*file) ? inflate_fits(*file, checkpoint) : file;
}

}  // namespace uvflow
