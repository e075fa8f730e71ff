// Deconvolves a group of frames, whose planes share their major cycles.
#pragma once

#include "pipeline/minor_cycle.hpp"

namespace uvflow {

struct CleanBuffers {
  explicit CleanBuffers(Device& device)
      : owner(device), psf_arrived(device.backend().make_event(EventUse::short_wait)) {}

  Device& owner;
  MinorBuffers minor{owner};
  Buffer<float> images{owner};
  Buffer<float> psf_centre{owner, MemorySpace::pinned};
  Table<std::uint8_t> mask{owner};
  std::unique_ptr<Event> psf_arrived;
};

// What a job with these settings writes.
std::vector<Product> products_of(const ImageSettings& settings);

// All of its work is on the first stream.
class Cleaner {
 public:
  enum Image : std::uint8_t { residual, psf, model, update, image_count };

  // `accuracy` is that of the images, relative to their peak. Throws Error if the mask does not
  // fit.
  Cleaner(const CleanSettings& settings, const CubeShape& shape, bool image_repeats,
          double accuracy, Device& device, CleanBuffers& buffers);

  [[nodiscard]] std::size_t memory_bytes(std::size_t frame_count) const;

  // Call it before the images of these frames are made.
  void start(std::size_t first_frame, std::size_t frame_count);
  // [frame][y][x].
  [[nodiscard]] float* images(Image kind, std::size_t pol) const;
  // Runs a job's own shift once more, to put a dirty image or PSF here.
  void take(Shift shift, Product product, std::size_t pol, Lane& lane) const;

  // Cleans, restores and sends the results. Unless the image repeats, `major_cycle` must `take` new
  // residuals. Throws Error if CLEAN diverges.
  void finish(const std::function<void()>& major_cycle, Delivery& delivery, std::size_t depth,
              JobResult& result);

 private:
  struct Progress;

  [[nodiscard]] std::vector<Progress> planes() const;
  bool take_turn(Progress& progress);
  void retreat(Progress& progress);
  [[nodiscard]] std::optional<CleanStop> reason_to_stop(const Progress& progress) const;
  [[nodiscard]] double noise_level(const CleanPlane& plane) const;
  [[nodiscard]] double final_level(const Progress& progress) const;
  std::optional<Beam> beam_of(const CleanPlane& plane);
  void send(std::size_t pol, std::span<const Progress> frames, Delivery& delivery,
            std::size_t depth);

  const CleanSettings& settings_;
  const CubeShape& shape_;
  bool image_repeats_;
  double accuracy_;
  Device& device_;
  CleanBuffers& buffers_;
  Lane& lane_;
  MinorCycle minor_;
  const std::uint8_t* mask_ = nullptr;
  std::size_t first_frame_ = 0;
  std::size_t frame_count_ = 0;
  float* images_ = nullptr;
};

}  // namespace uvflow
