#include "io/cube/fits_cube_sink.hpp"

#include <algorithm>

#include "io/cube/cube_header.hpp"
#include "io/cube/cube_tables.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t cards_added_last = 5;  // BMAJ, BMIN, BPA, CASAMBM and END

Beam median_by_area(std::vector<Beam> beams) {
  const auto middle = beams.begin() + std::ssize(beams) / 2;
  std::nth_element(beams.begin(), middle, beams.end(), [](const Beam& a, const Beam& b) {
    return a.major_deg * a.minor_deg < b.major_deg * b.minor_deg;
  });
  return *middle;
}

}  // namespace

FitsCubeSink::FitsCubeSink(CubeOutput output) : output_(std::move(output)) {
  for (const auto& [product, path] : output_.paths) require_free(path, output_.existing);
}

void FitsCubeSink::begin(const CubeShape& shape) {
  shape_ = shape;
  layout_.emplace(shape, output_.axes);
  header_ = cube_header(shape, *layout_, output_.observation);
  if (output_.normalised) header_.add("BUNIT", "Jy/beam");
  for (const std::string& line : output_.history) header_.add_history(line);
  header_bytes_ =
      round_up(header_.cards().size() + cards_added_last * fits_card_bytes, fits_block_bytes);
  if (!layout_->evenly_spaced()) weight_sums_.assign(layout_->plane_count(), 0);
  for (const Product product : shape.products) {
    files_.try_emplace(product, output_.paths.at(product), output_.existing);
    files_.at(product).reserve(data_end());
  }
}

void FitsCubeSink::write(const ImageBatch& batch) {
  write_pixels(batch);
  planes_written_ += batch.frame_count;
  if (!weight_sums_.empty()) keep_weight_sums(batch);
  const bool is_psf = batch.product == Product::psf || output_.dirty_is_psf;
  if (is_psf && shape_.pixel_x_rad > 0) fit_beams(batch);
}

void FitsCubeSink::finish() {
  if (planes_written_ != layout_->plane_count() * files_.size()) {
    throw Error("the cube was finished without all of its planes");
  }
  std::vector<std::byte> tables = describe_beams();
  if (!layout_->evenly_spaced()) {
    const std::vector<std::byte> planes = planes_table(shape_, std::move(weight_sums_));
    tables.insert(tables.end(), planes.begin(), planes.end());
  }
  const std::vector<std::byte> header = header_.bytes(header_bytes_);
  for (const auto& [product, file] : files_) {
    file.write(data_end(), tables);
    file.write(0, header);
  }
  for (auto& [product, file] : files_) file.publish();
  if (output_.on_published) output_.on_published();
}

std::uint64_t FitsCubeSink::offset_of(std::size_t plane) const {
  return header_bytes_ + plane * shape_.pixel_count() * sizeof(float);
}

std::uint64_t FitsCubeSink::data_end() const {
  return round_up(offset_of(layout_->plane_count()), fits_block_bytes);
}

// One write for each run of frames that are neighbours in the file.
void FitsCubeSink::write_pixels(const ImageBatch& batch) const {
  const auto plane_of = [&](std::size_t i) {
    return layout_->plane_of(batch.first_frame + i, batch.pol_index);
  };
  const std::size_t pixels = shape_.pixel_count();
  for (std::size_t first = 0, count = 0; first < batch.frame_count; first += count) {
    const std::size_t plane = plane_of(first);
    count = 1;
    while (first + count < batch.frame_count && plane_of(first + count) == plane + count) ++count;
    const auto run = batch.pixels.subspan(first * pixels, count * pixels);
    files_.at(batch.product).write(offset_of(plane), std::as_bytes(run));
  }
}

void FitsCubeSink::keep_weight_sums(const ImageBatch& batch) {
  for (std::size_t i = 0; i < batch.weight_sums.size(); ++i) {
    weight_sums_.at((batch.first_frame + i) * layout_->pol_count() + batch.pol_index) =
        batch.weight_sums[i];
  }
}

void FitsCubeSink::fit_beams(const ImageBatch& batch) {
  beams_.resize(layout_->plane_count());
  const std::size_t pixels = shape_.pixel_count();
  for (std::size_t i = 0; i < batch.frame_count; ++i) {
    beams_.at(layout_->plane_of(batch.first_frame + i, batch.pol_index)) =
        fit_beam(batch.pixels.subspan(i * pixels, pixels), byte_order(), shape_);
  }
}

std::vector<std::byte> FitsCubeSink::describe_beams() {
  std::vector<Beam> fitted;
  for (const std::optional<Beam>& beam : beams_) {
    if (beam) fitted.push_back(*beam);
  }
  if (fitted.empty()) return {};
  const Beam typical = median_by_area(fitted);
  header_.add("BMAJ", typical.major_deg, "FWHM of the PSF's main lobe, deg");
  header_.add("BMIN", typical.minor_deg, "deg");
  header_.add("BPA", typical.angle_deg, "deg, east of north");
  const auto is_typical = [&](const Beam& beam) { return same_beam(typical, beam); };
  if (std::all_of(fitted.begin(), fitted.end(), is_typical)) return {};
  header_.add("CASAMBM", true, "planes differ: see the BEAMS table");
  return beams_table(*layout_, beams_);
}

}  // namespace uvflow
