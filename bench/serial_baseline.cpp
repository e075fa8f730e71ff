#include <fmt/format.h>

#include "bench/harness.hpp"
#include "io/fits/fits_reader.hpp"
#include "pipeline/profiler.hpp"

namespace uvflow::bench {
namespace {

// For square cubes of COMPLEX, UU, VV and STOKES with their origin at the centre, as simulated.
class SerialImager {
 public:
  SerialImager(const Options& options, int size, int pols)
      : arrays_(options),
        size_(size),
        pols_(pols),
        pitch_(arrays_.backend().info().half_plane_pitch(size)),
        cells_(2 * pixel_count() * pols),
        pixels_(pixel_count() * pols),
        device_cells_(arrays_.allocate<float>(MemorySpace::device, cells_.size())),
        device_pixels_(arrays_.allocate<float>(MemorySpace::device, pixels_.size())),
        half_plane_(arrays_.allocate<Complex>(MemorySpace::device, 1UL * pitch_ * size)) {}

  void image(const std::string& input, const std::string& output) {
    int status = 0;
    fits_read_img(FitsReader(open_input(input)).handle(), TFLOAT, 1, cells_.size(), nullptr,
                  cells_.data(), nullptr, &status);
    check_fits(status, "read the planes");
    arrays_.copy<float>(cells_, device_cells_.data());
    for (int pol = 0; pol < pols_; ++pol) transform(pol);
    arrays_.copy<float>(device_pixels_, pixels_.data());

    fitsfile* file = nullptr;
    std::array<long, 3> axes{size_, size_, pols_};
    fits_create_diskfile(&file, output.c_str(), &status);
    fits_create_img(file, FLOAT_IMG, axes.size(), axes.data(), &status);
    fits_write_img(file, TFLOAT, 1, pixels_.size(), pixels_.data(), &status);
    fits_close_file(file, &status);
    check_fits(status, "write the image");
  }

 private:
  [[nodiscard]] std::size_t pixel_count() const { return 1UL * size_ * size_; }

  void transform(int pol) {
    const auto* cells = reinterpret_cast<const std::byte*>(&device_cells_[2 * pixel_count() * pol]);
    const ShiftAxis axis{size_, size_, size_ / 2};
    Queue& queue = arrays_.queue();
    queue.enqueue(Aggregate{.x = {size_, size_ / 2, 1},
                            .y = {size_, size_ / 2, -1},
                            .stored_rows = size_,
                            .terms = {{.cells = {{cells, 8}, {cells + 4, 8}}}},
                            .half_planes = half_plane_.data(),
                            .pitch = pitch_});
    queue.enqueue(RealTransform{half_plane_.data(), size_, size_, pitch_});
    queue.enqueue(Shift{.transformed = reinterpret_cast<float*>(half_plane_.data()),
                        .pitch = 2 * pitch_,
                        .x = axis,
                        .y = axis,
                        .images = &device_pixels_[pixel_count() * pol]});
  }

  Arrays arrays_;
  int size_, pols_, pitch_;
  std::vector<float> cells_, pixels_;
  std::span<float> device_cells_, device_pixels_;
  std::span<Complex> half_plane_;
};

}  // namespace

std::vector<double> run_serial_baseline(const Options& options, std::span<const std::string> inputs,
                                        const std::string& folder) {
  const FitsReader first(open_input(inputs.front()));
  SerialImager imager(options, first.integer("NAXIS2").value_or(0),
                      first.integer("NAXIS4").value_or(1));
  std::vector<double> times_ms;
  for (const std::string& input : inputs) {
    const Clock::time_point start = Clock::now();
    imager.image(input, fmt::format("{}/{}.fits", folder, times_ms.size()));
    times_ms.push_back(to_ms(Clock::now() - start));
  }
  return times_ms;
}

}  // namespace uvflow::bench
