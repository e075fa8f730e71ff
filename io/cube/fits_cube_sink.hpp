#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/cube/cube_layout.hpp"
#include "io/fits/checksum.hpp"
#include "io/fits/output_file.hpp"
#include "io/observation.hpp"
#include "pipeline/beam_fit.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

struct CubeOutput {
  std::map<Product, std::filesystem::path> paths;  // one for each product of the job
  Existing existing = Existing::keep;
  Observation observation;
  std::optional<FrameAxes> axes;  // for gridded planes; visibilities' come with the shape
  bool normalised = false;        // divided by the sum of weights, and so in Jy/beam
  bool dirty_is_psf = false;      // the input is itself a gridded PSF
  std::vector<std::string> history;
  std::function<void()> on_published;  // may be empty
  std::string fingerprint;             // for the card of that name, unless empty
  // Where several sinks write one cube, the hidden file for each of `paths`.
  std::map<std::filesystem::path, std::filesystem::path> shared_files;
};

inline constexpr std::string_view fingerprint_key = "UVFLOWID";

// What a cube's header and tables must know of the planes written.
struct CubeTally {
  std::uint64_t header_bytes = 0;
  std::size_t planes = 0;
  std::map<Product, Checksum> checksums;
  std::vector<double> weight_sums;         // [frame][polarisation], if a PLANES table is due
  std::vector<std::optional<Beam>> beams;  // in the cube's order, if a PSF is fitted
};

// Writes one FITS cube for each product. Pixels go from the batch to the file with no copy, the
// header follows once the beam is known, and no file takes its name until all are whole.
class FitsCubeSink final : public ImageSink {
 public:
  // Throws Error at once if an output exists and is to be kept.
  explicit FitsCubeSink(CubeOutput output);

  [[nodiscard]] ByteOrder byte_order() const override { return ByteOrder::big_endian; }
  // A beam is fitted to the whole of its PSF.
  [[nodiscard]] bool takes_pieces(Product product) const override { return !is_psf(product); }
  void begin(const CubeShape& shape) override;
  void write_piece(const ImageBatch& batch, std::size_t first_pixel) override;
  void write(const ImageBatch& batch) override;
  void finish() override;

  // Sinks that share files each write some planes and hand over. One more takes over from them all,
  // between `begin` and `finish`.
  CubeTally hand_over();
  void take_over(const CubeTally& other);

 private:
  [[nodiscard]] bool is_psf(Product product) const {
    return product == Product::psf || output_.dirty_is_psf;
  }
  [[nodiscard]] std::uint64_t offset_of(std::size_t plane) const;
  [[nodiscard]] std::uint64_t data_end() const;
  void write_pixels(const ImageBatch& batch);
  void keep_weight_sums(const ImageBatch& batch);
  void keep_beams(const ImageBatch& batch);
  // Adds the beam's cards to the header. Returns the BEAMS table, if planes differ.
  std::vector<std::byte> describe_beams();

  CubeOutput output_;
  CubeShape shape_;
  std::optional<CubeLayout> layout_;
  HeaderBuilder header_;
  std::map<Product, OutputFile> files_;
  CubeTally tally_;
};

}  // namespace uvflow
