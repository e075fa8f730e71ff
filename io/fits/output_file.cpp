#include "io/fits/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::string_view partial_prefix = ".uvflow-";
constexpr std::string_view partial_suffix = ".partial";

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
  std::error_code error;
  const std::filesystem::file_status found = status(path, error);
  if (error == std::errc::filename_too_long || is_directory(found) || is_other(found)) {
    throw Error(fmt::format("cannot create {}: {}", path.string(),
                            error ? error.message() : "it exists, and is no ordinary file"));
  }
  if (existing == Existing::keep && exists(symlink_status(path, error))) {
    throw_exists(path);
  }
}

OutputFile::OutputFile(std::filesystem::path path, Existing existing)
    : path_(std::move(path)), existing_(existing) {
  require_free(path_, existing_);
  while (!create_and_lock()) continue;
  removes_partial_ = true;
}

OutputFile::OutputFile(std::filesystem::path path, Existing existing,
                       std::filesystem::path partial_path)
    : path_(std::move(path)), partial_path_(std::move(partial_path)), existing_(existing) {
  // If it could be read too, NFS would write back whole pages, over a neighbour's part of them.
  const int descriptor = open(partial_path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) fail("join in writing");
  file_ = std::make_unique<File>(descriptor);
}

OutputFile::~OutputFile() {
  if (removes_partial_) unlink(partial_path_.c_str());
}

// False if another run took the file for a leftover before it was locked.
bool OutputFile::create_and_lock() {
  std::random_device random;
  partial_path_ = path_.parent_path() / fmt::format("{}{:08x}{:08x}{}", partial_prefix, random(),
                                                    random(), partial_suffix);
  const int descriptor = open(partial_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) fail("create");
  file_ = std::make_unique<File>(descriptor);
  // On a filesystem without locks no run can take one, so none removes anything.
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  return access(partial_path_.c_str(), F_OK) == 0 || errno != ENOENT;
}

void OutputFile::reserve(std::uint64_t bytes) const {
  const auto size = static_cast<off_t>(bytes);
  int result = 0;
  do {
    result = fallocate(file_->descriptor(), 0, 0, size);
  } while (result != 0 && errno == EINTR);
  if (result == 0) return;
  if (errno != EOPNOTSUPP || ftruncate(file_->descriptor(), size) != 0) fail("make room for");
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  try {
    file_->write(offset, bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path_.string(), error.what()));
  }
}

void OutputFile::flush() const {
  // Network filesystems report failed writes only when a descriptor is closed.
  if (close(dup(file_->descriptor())) != 0) fail("write");
}

void OutputFile::publish() {
  flush();
  const bool renamed = existing_ == Existing::overwrite
                           ? std::rename(partial_path_.c_str(), path_.c_str()) == 0
                           : rename_if_free(partial_path_.c_str(), path_.c_str());
  if (!renamed && errno == EEXIST) throw_exists(path_);
  if (!renamed) fail("create");
  removes_partial_ = false;
  file_.reset();
}

void OutputFile::fail(std::string_view action) const {
  throw_system_error(fmt::format("{} {}", action, path_.string()));
}

void remove_leftovers(const std::filesystem::path& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(partial_prefix) || !name.ends_with(partial_suffix)) continue;
    const int descriptor = open(entry->path().c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) continue;
    const File file(descriptor);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(entry->path().c_str());
  }
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error)
    throw Error(fmt::format("cannot make the folder {}: {}", path.string(), error.message()));
}

void require_writable(const std::filesystem::path& folder) {
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) == 0) return;
  throw_system_error(fmt::format("write to the folder {}", folder.string()));
}

void write_whole_file(const std::filesystem::path& path, std::string_view content,
                      Existing existing) {
  OutputFile file(path, existing);
  file.write(0, std::as_bytes(std::span(content)));
  file.publish();
}

}  // namespace uvflow
