#include "io/fits/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

[[noreturn]] void throw_system_error(std::string_view action) {
  throw Error(fmt::format("cannot {}: {}", action, std::generic_category().message(errno)));
}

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

std::shared_ptr<const File> make_temporary() {
  std::string name = (std::filesystem::temp_directory_path() / "uvflow-XXXXXX").string();
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw_system_error("create a temporary file to inflate into (see TMPDIR)");
  unlink(name.c_str());
  return std::make_shared<File>(descriptor);
}

std::shared_ptr<const File> inflate(const File& compressed) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(
      gzdopen(dup(compressed.descriptor()), "rb"), gzclose);
  if (!stream) throw_system_error("read the gzip stream");
  std::vector<std::byte> buffer(std::size_t{1} << 20);
  gzbuffer(stream.get(), 1U << 18);
  auto inflated = make_temporary();
  std::uint64_t offset = 0;
  for (int count = 0; (count = gzread(stream.get(), buffer.data(), buffer.size())) > 0;) {
    inflated->write(offset, std::span(buffer).first(count));
    offset += count;
  }
  int status = Z_OK;
  gzerror(stream.get(), &status);
  if (status == Z_BUF_ERROR) throw Error("the gzip stream is truncated");
  if (status != Z_OK) throw Error("the gzip stream is damaged");
  return inflated;
}

}  // namespace

File::~File() { close(descriptor_); }

std::uint64_t File::size() const { return status_of(descriptor_).st_size; }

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

std::shared_ptr<const File> open_input(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would hang before it could be refused.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw_system_error("open");
  auto file = std::make_shared<const File>(descriptor);
  if (!S_ISREG(status_of(descriptor).st_mode)) throw Error("not a regular file");
  return is_gzip(*file) ? inflate(*file) : file;
}

}  // namespace uvflow
