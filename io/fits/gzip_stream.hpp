#pragma once

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <vector>

#include "io/fits/file.hpp"
#include "kernels/error.hpp"

namespace uvflow {

// The contents of a gzip file, which may be several members end to end.
class GzipStream {
 public:
  explicit GzipStream(const File& file) : file_(file) { start_member(); }

  // Returns how many bytes it gave, which is none only at the end.
  std::size_t read(std::span<std::byte> bytes) {
    state_->next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state_->avail_out = bytes.size();
    while (state_->avail_out > 0) {
      if (state_->block_state == ISAL_BLOCK_FINISH && !start_member()) break;
      if (state_->avail_in == 0) refill();
      const auto before = std::pair(state_->avail_in, state_->avail_out);
      if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) throw Error("the gzip stream is damaged");
      if (state_->block_state != ISAL_BLOCK_FINISH &&
          before == std::pair(state_->avail_in, state_->avail_out)) {
        throw Error("the gzip stream is truncated");
      }
    }
    return bytes.size() - state_->avail_out;
  }

 private:
  // ISA-L needs a member's header in one piece. As gzip does, this ignores what is no member.
  bool start_member() {
    constexpr std::size_t longest_header = 1 << 17;
    if (state_->avail_in < longest_header) refill();
    if (state_->avail_in < 2 || state_->next_in[0] != 0x1f || state_->next_in[1] != 0x8b)
      return false;
    isal_inflate_reset(state_.get());
    state_->crc_flag = ISAL_GZIP;
    return true;
  }

  void refill() {
    offset_ -= state_->avail_in;
    const std::uint64_t left = std::max(file_.size(), offset_) - offset_;
    const auto piece = std::span(input_).first(std::min<std::uint64_t>(input_.size(), left));
    file_.read(offset_, std::as_writable_bytes(piece));
    offset_ += piece.size();
    state_->next_in = piece.data();
    state_->avail_in = piece.size();
  }

  const File& file_;
  std::uint64_t offset_ = 0;  // of the end of the input in hand
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(std::size_t{1} << 19);
  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
};

}  // namespace uvflow
