#pragma once

#include "pipeline/profiler.hpp"

namespace uvflow {

// Brings a large image to the host a piece at a time, on a stream of its own. A piece is written
// while it is still in the cache, and the image never has to be pinned whole.
class PieceDownloader {
 public:
  static constexpr std::size_t piece_pixels = std::size_t{1} << 20;
  // With the index of its first pixel. The next piece is on its way meanwhile.
  using Use = std::function<void(std::size_t, std::span<const float>)>;

  PieceDownloader(Backend& backend, Profiler& profiler);

  // The pixels, in device memory, must be ready. Destroy the downloader if this throws.
  void run(std::span<const float> pixels, Pol pol, const Use& use);

 private:
  struct Piece {
    std::span<float> pixels;
    std::unique_ptr<Event> start, stop;
  };

  Backend& backend_;
  Profiler& profiler_;
  Allocation memory_;
  std::array<Piece, 2> pieces_;
  std::unique_ptr<Queue> queue_;  // last, so that it drains before the rest dies
};

}  // namespace uvflow
