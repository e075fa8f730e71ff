#include "io/fits/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

[[noreturn]] void throw_exists(const std::filesystem::path& path) {
  throw Error(fmt::format("{} exists and was kept; --overwrite replaces it", path.string()));
}

// Fails with EEXIST, atomically, if the name is taken.
bool rename_if_free(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
  // Network filesystems lack that flag, but have hard links.
  return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

}  // namespace

void require_free(const std::filesystem::path& path, Existing existing) {
  std::error_code ignored;
  if (existing == Existing::keep && exists(std::filesystem::symlink_status(path, ignored))) {
    throw_exists(path);
  }
}

OutputFile::OutputFile(std::filesystem::path path, Existing existing)
    : path_(std::move(path)), existing_(existing) {
  require_free(path_, existing_);
  std::random_device random;
  partial_path_ =
      path_.parent_path() / fmt::format(".uvflow-{:08x}{:08x}.partial", random(), random());
  const int descriptor = open(partial_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) fail("create");
  file_ = std::make_unique<File>(descriptor);
}

OutputFile::~OutputFile() {
  if (file_) unlink(partial_path_.c_str());
}

void OutputFile::reserve(std::uint64_t bytes) const {
  const auto size = static_cast<off_t>(bytes);
  if (fallocate(file_->descriptor(), 0, 0, size) == 0) return;
  if (errno != EOPNOTSUPP || ftruncate(file_->descriptor(), size) != 0) fail("make room for");
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  try {
    file_->write(offset, bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path_.string(), error.what()));
  }
}

void OutputFile::publish() {
  // Network filesystems report failed writes only when a descriptor is closed.
  if (close(dup(file_->descriptor())) != 0) fail("write");
  const bool renamed = existing_ == Existing::overwrite
                           ? std::rename(partial_path_.c_str(), path_.c_str()) == 0
                           : rename_if_free(partial_path_.c_str(), path_.c_str());
  if (!renamed && errno == EEXIST) throw_exists(path_);
  if (!renamed) fail("create");
  file_.reset();
}

void OutputFile::fail(std::string_view action) const {
  throw Error(fmt::format("cannot {} {}: {}", action, path_.string(),
                          std::generic_category().message(errno)));
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error)
    throw Error(fmt::format("cannot make the folder {}: {}", path.string(), error.message()));
}

void write_whole_file(const std::filesystem::path& path, std::string_view content,
                      Existing existing) {
  OutputFile file(path, existing);
  file.write(0, std::as_bytes(std::span(content)));
  file.publish();
}

}  // namespace uvflow
