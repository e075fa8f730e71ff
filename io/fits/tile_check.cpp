#include "io/fits/tile_check.hpp"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

class TrialInflater {
 public:
  bool ends_within(std::span<std::uint8_t> packed, double max_bytes) {
    isal_inflate_reset(state_.get());
    state_->crc_flag = ISAL_GZIP;
    state_->next_in = packed.data();
    state_->avail_in = packed.size();
    for (std::size_t bytes = 0; bytes <= max_bytes; bytes += scratch_.size()) {
      state_->next_out = scratch_.data();
      state_->avail_out = scratch_.size();
      if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) return false;
      if (state_->block_state == ISAL_BLOCK_FINISH) return true;
      if (state_->avail_out > 0) return false;
    }
    return false;
  }

 private:
  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
  std::vector<std::uint8_t> scratch_ = std::vector<std::uint8_t>(std::size_t{1} << 17);
};

}  // namespace

TileCheck::TileCheck(const FitsReader& fits) {
  int status = 0;
  if (fits_is_compressed_image(fits.handle(), &status) == 0) return;
  const auto add_column = [&](std::string name) {
    int column = 0, absent = 0;
    fits_get_colnum(fits.handle(), CASEINSEN, name.data(), &column, &absent);
    if (absent == 0) columns_.push_back(column);
  };
  if (fits.keyword("ZCMPTYPE").starts_with("GZIP")) add_column("COMPRESSED_DATA");
  add_column("GZIP_COMPRESSED_DATA");  // any method keeps here the tiles that it cannot quantise
  for (int axis = 1; axis <= fits.integer("ZNAXIS").value_or(0); ++axis) {
    const std::int64_t length =
        std::max<std::int64_t>(fits.integer(fmt::format("ZNAXIS{}", axis)).value_or(1), 1);
    const std::int64_t tile =
        fits.integer(fmt::format("ZTILE{}", axis)).value_or(axis == 1 ? length : 1);
    const std::int64_t tile_length = std::clamp<std::int64_t>(tile, 1, length);
    axes_.push_back({tile_length, divide_up(length, tile_length)});
    max_tile_bytes_ *= tile_length;
  }
}

void TileCheck::require_sound(const FitsReader& fits, std::span<const long> first_pixel,
                              std::span<const long> last_pixel) const {
  check_rows(fits, row_of(first_pixel), row_of(last_pixel));
}

void TileCheck::require_all_sound(const FitsReader& fits) const {
  check_rows(fits, 1, fits.integer("NAXIS2").value_or(0));
}

std::int64_t TileCheck::row_of(std::span<const long> pixel) const {
  std::int64_t index = 0;
  for (std::size_t i = std::min(axes_.size(), pixel.size()); i-- > 0;) {
    index = index * axes_[i].tile_count + (pixel[i] - 1) / axes_[i].tile_length;
  }
  return index + 1;
}

void TileCheck::check_rows(const FitsReader& fits, std::int64_t first, std::int64_t last) const {
  std::vector<std::uint8_t> packed;
  for (const int column : columns_) {
    TrialInflater inflater;
    const std::uint64_t file_bytes = fits.file()->size();
    for (std::int64_t row = first; row <= last; ++row) {
      LONGLONG length = 0, offset = 0;
      int status = 0;
      fits_read_descriptll(fits.handle(), column, row, &length, &offset, &status);
      if (status == 0 && length == 0) continue;
      packed.resize(static_cast<std::uint64_t>(length) <= file_bytes ? length : 0);
      fits_read_col_byt(fits.handle(), column, row, 1, packed.size(), 0, packed.data(), nullptr,
                        &status);
      if (status != 0 || !inflater.ends_within(packed, max_tile_bytes_)) {
        throw Error(fmt::format("compressed tile {} is damaged", row));
      }
    }
  }
}

}  // namespace uvflow
