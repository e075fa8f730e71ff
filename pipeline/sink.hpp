// Where images go.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/encoding.hpp"
#include "kernels/memory_space.hpp"
#include "pipeline/clean_settings.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow {

enum class Product : std::uint8_t {
  dirty,
  psf,
  restored,
  model,
  residual,
  visibilities,  // predicted ones, of which each row is a frame of [channel][correlation][re, im]
};

// One plane's extent in frequency (Hz) or time (Julian days).
struct Interval {
  double centre = 0;
  double width = 0;
};

// Pixel (x, y) lies at l = -(x - width / 2) × pixel_x_rad and m = (y - height / 2) × pixel_y_rad,
// with the halves rounded down.
struct CubeShape {
  int width = 0;
  int height = 0;
  double pixel_x_rad = 0;  // zero when the input gives no scale
  double pixel_y_rad = 0;
  std::vector<Pol> pols;
  std::vector<Product> products;
  std::size_t frame_count = 1;

  // Set for visibilities, where frame = interval × channels.size() + channel. `intervals` is empty
  // when rows carry no time. For gridded planes both are empty, and frames keep the input's order.
  std::vector<Interval> channels_hz;
  std::vector<Interval> intervals_jd;

  [[nodiscard]] std::size_t pixel_count() const { return static_cast<std::size_t>(width) * height; }
};

// Consecutive frames of one product and polarisation. The spans die when `write` returns.
struct ImageBatch {
  Product product = Product::dirty;
  std::size_t pol_index = 0;  // into CubeShape::pols
  std::size_t first_frame = 0;
  std::size_t frame_count = 0;
  std::span<const float> pixels;            // [frame][y][x] in the sink's byte order, or empty
  std::span<const double> weight_sums;      // one a frame of a dirty image or PSF that has weights
  std::vector<std::optional<Beam>> beams;   // one a frame of a restored image
  std::optional<std::uint64_t> pixel_bits;  // the sum of the pixels as 32-bit words, if it is known
};

// The caller's own array for a product, laid out [frame][polarisation][y][x].
struct ImageMemory {
  float* pixels = nullptr;
  MemorySpace space = MemorySpace::pinned;
};

// The pipeline calls begin, then write for each batch, then finish, one at a time, on its writer
// threads. Any of them may throw Error. A job that fails destroys its sink without finishing it.
class ImageSink {
 public:
  virtual ~ImageSink() = default;

  [[nodiscard]] virtual ByteOrder byte_order() const { return ByteOrder::native; }
  // Pinned or device memory that images are to be put in directly, with no staging buffer.
  [[nodiscard]] virtual std::optional<ImageMemory> memory(Product /*product*/) const { return {}; }

  // If so, a large image may come through write_piece, and then to `write` with no pixels.
  [[nodiscard]] virtual bool takes_pieces(Product /*product*/) const { return false; }

  virtual void begin(const CubeShape& shape) = 0;
  // The batch holds some pixels of one frame, from that one on.
  virtual void write_piece(const ImageBatch& /*batch*/, std::size_t /*first_pixel*/) {}
  virtual void write(const ImageBatch& batch) = 0;
  virtual void finish() = 0;
};

}  // namespace uvflow
