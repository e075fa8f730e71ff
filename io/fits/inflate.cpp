#include "io/fits/inflate.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <vector>

#include "io/fits/gzip_stream.hpp"
#include "io/fits/header_scan.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr double gib = 1 << 30;
constexpr std::uint64_t max_trailing_mib = 64;

std::shared_ptr<const File> make_temporary() {
  std::error_code error;
  std::string name = (std::filesystem::temp_directory_path(error) / "uvflow-XXXXXX").string();
  const int descriptor = error ? -1 : mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw_system_error("create a temporary file to inflate into (see TMPDIR)");
  unlink(name.c_str());
  return std::make_shared<File>(descriptor);
}

class Inflation {
 public:
  Inflation(const File& compressed, const Checkpoint& checkpoint)
      : stream_(compressed), checkpoint_(checkpoint) {}

  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  // Until the file has at least that size, or the stream ends.
  void fill_to(std::uint64_t size) {
    while (size_ < size && !has_ended_) {
      checkpoint_();
      const std::size_t count = stream_.read(buffer_);
      has_ended_ = count == 0;
      append(std::span(buffer_).first(count));
    }
  }

  void require_room_for(double size) const {
    if (size > max_inflated_gib * gib) {
      throw Error(fmt::format("it would inflate to {:.4g} GiB, and the limit is {} GiB", size / gib,
                              max_inflated_gib));
    }
    struct statvfs disk {};
    if (fstatvfs(file_->descriptor(), &disk) != 0 || disk.f_blocks == 0) return;
    const auto room = static_cast<double>(size_ + disk.f_bavail * disk.f_frsize);
    if (size > room) {
      throw Error(fmt::format("inflating it takes {:.3g} GiB, and TMPDIR has {:.3g} GiB free",
                              size / gib, room / gib));
    }
  }

 private:
  void append(std::span<const std::byte> bytes) {
    try {
      file_->write(size_, bytes);
    } catch (const Error& error) {
      throw Error(fmt::format("inflating into TMPDIR: {}", error.what()));
    }
    size_ += bytes.size();
  }

  GzipStream stream_;
  const Checkpoint& checkpoint_;
  std::shared_ptr<const File> file_ = make_temporary();
  std::vector<std::byte> buffer_ = std::vector<std::byte>(std::size_t{1} << 20);
  std::uint64_t size_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::shared_ptr<const File> inflate_fits(const File& compressed, const Checkpoint& checkpoint) {
  Inflation inflation(compressed, checkpoint);
  const auto fill_to = [&](std::uint64_t size) { inflation.fill_to(size); };
  std::uint64_t end = 0;
  for (int hdu = 1; const auto header = HeaderScan::at(*inflation.file(), end, fill_to); ++hdu) {
    limit_hdus(hdu);
    inflation.require_room_for(header->end_offset());
    end = static_cast<std::uint64_t>(header->end_offset());
  }
  // Only the stream's end shows whether it is sound.
  fill_to(end + (max_trailing_mib << 20));
  if (inflation.has_ended()) return inflation.file();
  if (end == 0) throw Error("not a FITS file");
  throw Error(
      fmt::format("the gzip stream runs on for over {} MiB after the last HDU", max_trailing_mib));
}

}  // namespace uvflow
