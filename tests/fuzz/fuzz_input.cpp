// Takes any bytes for an input file, through its headers and the decoding of its cells or rows.
// An Error is the right answer to a bad file; anything else is a finding.

#include <sys/mman.h>

#include "io/cube/cube_header.hpp"
#include "io/planes/planes.hpp"
#include "io/uvfits/uvfits.hpp"
#include "kernels/error.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/row_index.hpp"

namespace uvflow {
namespace {

class HeaderSink final : public ImageSink {
 public:
  explicit HeaderSink(const PlaneFile& file) : file_(file) {}
  void begin(const CubeShape& shape) override {
    cube_header(shape, CubeLayout(shape, file_.axes), file_.observation);
  }
  void write(const ImageBatch& /*batch*/) override {}
  void finish() override {}

 private:
  const PlaneFile& file_;
};

void try_planes(FitsReader& fits, Pipeline& imager) {
  const PlaneFile file = read_planes(fits, "fuzzed.fits");
  // Tiles are CFITSIO's to decompress.
  for (int hdu = 1; fits.move_to(hdu); ++hdu) {
    if (fits.text("ZIMAGE")) return;
  }
  imager.submit(file.input, {}, {std::make_shared<HeaderSink>(file), [](const JobResult&) {}});
  imager.wait();
}

void try_visibilities(const VisibilityFile& file, Pipeline& imager) {
  static ThreadPool pool(1);
  for (const VisibilityInput& field : split_by_field(file.input, pool)) {
    imager.survey(field, {});
    imager.survey(field, {.channels_out = one_plane_each, .intervals_out = one_plane_each});
  }
}

void try_input(std::span<const std::byte> bytes) {
  static Pipeline imager(
      {.device = {DeviceChoice::Kind::cpu}, .streams = 1, .threads = 1, .memory_bytes = 1 << 28});
  const File stored(memfd_create("fuzzed", 0));
  stored.write(0, bytes);
  FitsReader fits(open_input("/dev/fd/" + std::to_string(stored.descriptor())));
  const std::optional<VisibilityFile> file = read_visibilities(fits);
  file ? try_visibilities(*file, imager) : try_planes(fits, imager);
}

}  // namespace
}  // namespace uvflow

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    uvflow::try_input(std::as_bytes(std::span(data, size)));
  } catch (const uvflow::Error&) {
  }
  return 0;
}
