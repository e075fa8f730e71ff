#include "pipeline/piece_downloader.hpp"

namespace uvflow {

PieceDownloader::PieceDownloader(Backend& backend, Profiler& profiler)
    : backend_(backend),
      profiler_(profiler),
      memory_(backend.allocate(MemorySpace::pinned, 2 * piece_pixels * sizeof(float))),
      queue_(backend.make_queue()) {
  for (Piece& piece : pieces_) {
    piece.start = backend.make_event(EventUse::timing);
    piece.stop = backend.make_event(EventUse::timing);
  }
}

void PieceDownloader::run(std::span<const float> pixels, Pol pol, const Use& use) {
  const std::size_t count = divide_up(pixels.size(), piece_pixels);
  const auto send = [&](std::size_t index) {
    const std::size_t first = index * piece_pixels;
    Piece& piece = pieces_[index % 2];
    piece.pixels = {reinterpret_cast<float*>(memory_.get()) + index % 2 * piece_pixels,
                    std::min(piece_pixels, pixels.size() - first)};
    queue_->record(*piece.start);
    queue_->enqueue(copy_of(pixels.subspan(first, piece.pixels.size()), piece.pixels.data()));
    queue_->record(*piece.stop);
  };
  const int lane = profiler_.thread_lane("download for writer");
  send(0);
  for (std::size_t index = 0; index < count; ++index) {
    if (index + 1 < count) send(index + 1);
    const Piece& piece = pieces_[index % 2];
    piece.stop->wait();
    profiler_.record({Stage::download, pol, piece.pixels.size_bytes()}, lane,
                     backend_.period_between(*piece.start, *piece.stop));
    use(index * piece_pixels, piece.pixels);
  }
}

}  // namespace uvflow
