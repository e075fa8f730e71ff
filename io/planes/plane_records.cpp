#include "io/planes/plane_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "io/fits/tile_check.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// Calls visit(block, offset within it, piece) for each block that a read touches.
template <typename Visit>
void for_each_block(std::uint64_t block_bytes, std::uint64_t offset, std::span<std::byte> bytes,
                    Visit visit) {
  while (!bytes.empty()) {
    const std::uint64_t within = offset % block_bytes;
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), block_bytes - within);
    visit(offset / block_bytes, within, bytes.first(count));
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::size_t values_per_row(const ImageHdu& hdu) {
  return (hdu.u_axis() > 0 ? hdu.axes[0].length : 1) * hdu.axes[hdu.u_axis()].length;
}

std::size_t rows_per_plane(const ImageHdu& hdu) { return hdu.axes[hdu.u_axis() + 1].length; }

// Decompresses tiles to native float32. Each concurrent read borrows a CFITSIO handle of its own.
class TileDecoder {
 public:
  TileDecoder(const FitsReader& fits, ImageHdu hdu)
      : file_(fits.file()),
        check_(fits),
        hdu_(std::move(hdu)),
        row_bytes_(values_per_row(hdu_) * sizeof(float)) {}

  [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }
  [[nodiscard]] std::size_t plane_bytes() const { return row_bytes_ * rows_per_plane(hdu_); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) {
    FitsReader fits = borrow();
    for_each_block(plane_bytes(), offset, bytes, [&](auto plane, auto within, auto piece) {
      const std::size_t first_row = within / row_bytes_;
      const std::size_t end_row = divide_up<std::size_t>(within + piece.size(), row_bytes_);
      // The piece may start or end within a row. Beside decompression, the copy costs little.
      std::vector<float> rows((end_row - first_row) * values_per_row(hdu_));
      decode_rows(fits, plane, first_row, end_row, rows);
      std::memcpy(piece.data(), std::as_bytes(std::span(rows)).data() + within % row_bytes_,
                  piece.size());
    });
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(fits));
  }

 private:
  FitsReader borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      idle_.emplace_back(file_);
      idle_.back().move_to(hdu_.number);
    }
    FitsReader fits = std::move(idle_.back());
    idle_.pop_back();
    return fits;
  }

  // As a box, because CFITSIO reads runs of pixels from compressed images of three axes at most.
  void decode_rows(const FitsReader& fits, std::uint64_t plane, std::size_t first_row,
                   std::size_t end_row, std::span<float> values) const {
    const std::size_t v = hdu_.u_axis() + 1;
    std::vector<long> first(hdu_.axes.size(), 1), last = first, step = first;
    for (std::size_t i = 0; i < v; ++i) last[i] = hdu_.axes[i].length;
    first[v] = static_cast<long>(first_row) + 1;
    last[v] = static_cast<long>(end_row);
    for (std::size_t i = v + 1; i < hdu_.axes.size(); ++i) {
      first[i] = last[i] = static_cast<long>(plane % hdu_.axes[i].length) + 1;
      plane /= hdu_.axes[i].length;
    }
    check_.require_sound(fits, first, last);
    float blank = NAN;
    int any_blank = 0, status = 0;
    fits_read_subset(fits.handle(), TFLOAT, first.data(), last.data(), step.data(), &blank,
                     values.data(), &any_blank, &status);
    check_fits(status, "decompress the image's tiles");
  }

  std::shared_ptr<const File> file_;
  TileCheck check_;
  ImageHdu hdu_;
  std::size_t row_bytes_;
  std::mutex mutex_;
  std::vector<FitsReader> idle_;
};

StoredPlanes open_tiled(const FitsReader& fits, const ImageHdu& hdu) {
  // CFITSIO reports success for both of these, with wrong values.
  if (fits.integer("ZBITPIX") == LONGLONG_IMG) {
    throw Error("tile-compressed 64-bit integers cannot be decompressed: save floats instead");
  }
  if (fits.integer("ZTILE6").value_or(1) > 1) {
    throw Error("tiles that span several planes of a sixth axis cannot be decompressed");
  }
  const auto decoder = std::make_shared<TileDecoder>(fits, hdu);
  const auto tile_rows = fits.integer(fmt::format("ZTILE{}", hdu.u_axis() + 2)).value_or(1);
  Records planes{decoder->plane_bytes(), [decoder](std::uint64_t offset, std::span<std::byte> to) {
                   decoder->read(offset, to);
                 }};
  planes.granule_bytes =
      decoder->row_bytes() * std::clamp<std::size_t>(tile_rows, 1, rows_per_plane(hdu));
  return {Encoding{}, planes};
}

Encoding read_encoding(const FitsReader& fits) {
  const auto bitpix = static_cast<int>(fits.integer("BITPIX").value_or(0));
  Encoding encoding{number_type_of(bitpix), ByteOrder::big_endian};
  encoding.scale = fits.number("BSCALE").value_or(1);
  encoding.zero = fits.number("BZERO").value_or(0);
  if (encoding.scale == 0) throw Error("BSCALE is zero, which would erase every value");
  if (const auto blank = bitpix > 0 ? fits.integer("BLANK") : std::nullopt) {
    encoding.has_blank = true;
    encoding.blank = *blank;
  }
  return encoding;
}

}  // namespace

StoredPlanes open_planes(const FitsReader& fits, const ImageHdu& hdu) {
  const std::uint64_t data_offset = fits.checked_data_offset();
  int status = 0;
  if (fits_is_compressed_image(fits.handle(), &status) != 0) return open_tiled(fits, hdu);
  const Encoding encoding = read_encoding(fits);
  const auto read = [file = fits.file(), data_offset](std::uint64_t offset,
                                                      std::span<std::byte> bytes) {
    file->read(data_offset + offset, bytes);
  };
  return {encoding, {values_per_row(hdu) * rows_per_plane(hdu) * size_of(encoding.type), read}};
}

Records planes_at(const Records& planes, std::size_t index, std::size_t length,
                  std::size_t stride) {
  if (length == 1) return planes;
  const std::uint64_t run_bytes = stride * planes.record_bytes;
  Records selected = planes;
  selected.read = [=, read = planes.read](std::uint64_t offset, std::span<std::byte> bytes) {
    for_each_block(run_bytes, offset, bytes, [&](auto run, auto within, auto piece) {
      read((run * length + index) * run_bytes + within, piece);
    });
  };
  return selected;
}

}  // namespace uvflow
