#include "io/cube/fits_cube_sink.hpp"

#include <algorithm>

#include "io/cube/cube_header.hpp"
#include "io/cube/cube_tables.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t cards_added_last = 7;  // BUNIT, the beam's four, NEXTEND and END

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
  for (const std::string& line : output_.history) header_.add_history(line);
  if (!output_.fingerprint.empty()) {
    header_.add(fingerprint_key, output_.fingerprint, "of the input and the settings");
  }
  add_checksum_cards(header_);
  tally_.header_bytes =
      round_up(header_.cards().size() + cards_added_last * fits_card_bytes, fits_block_bytes);
  if (!layout_->evenly_spaced()) tally_.weight_sums.assign(layout_->plane_count(), 0);
  for (const Product product : shape.products) {
    const std::filesystem::path& path = output_.paths.at(product);
    if (output_.shared_files.empty()) {
      files_.try_emplace(product, path, output_.existing);
    } else {
      files_.try_emplace(product, path, output_.existing, output_.shared_files.at(path));
    }
    files_.at(product).reserve(data_end());
  }
}

void FitsCubeSink::write_piece(const ImageBatch& batch, std::size_t first_pixel) {
  const std::uint64_t plane = offset_of(layout_->plane_of(batch.first_frame, batch.pol_index));
  files_.at(batch.product).write(plane + first_pixel * sizeof(float), std::as_bytes(batch.pixels));
}

void FitsCubeSink::write(const ImageBatch& batch) {
  if (!batch.pixels.empty()) write_pixels(batch);
  Checksum& checksum = tally_.checksums[batch.product];
  batch.pixel_bits ? checksum.add_total(*batch.pixel_bits)
                   : checksum.add(std::as_bytes(batch.pixels));
  tally_.planes += batch.frame_count;
  if (!tally_.weight_sums.empty()) keep_weight_sums(batch);
  // Every product of CLEAN gives the beam that it was restored with.
  const bool is_restored = files_.contains(Product::restored);
  if (is_restored ? !batch.beams.empty() : is_psf(batch.product) && shape_.pixel_x_rad > 0)
    keep_beams(batch);
}

void FitsCubeSink::finish() {
  if (tally_.planes != layout_->plane_count() * files_.size()) {
    throw Error("the cube was finished without all of its planes");
  }
  std::vector<std::byte> tables = describe_beams();
  header_.add("NEXTEND", (tables.empty() ? 0 : 1) + (layout_->evenly_spaced() ? 0 : 1));
  if (!layout_->evenly_spaced()) {
    const std::vector<std::byte> planes = planes_table(shape_, std::move(tally_.weight_sums));
    tables.insert(tables.end(), planes.begin(), planes.end());
  }
  for (const auto& [product, file] : files_) {
    HeaderBuilder own = header_;
    if (output_.normalised) own.add("BUNIT", product == Product::model ? "Jy/pixel" : "Jy/beam");
    std::vector<std::byte> header = own.bytes(tally_.header_bytes);
    seal(header, tally_.checksums[product]);
    file.write(data_end(), tables);
    file.write(0, header);
  }
  for (auto& [product, file] : files_) file.publish();
  if (output_.on_published) output_.on_published();
}

CubeTally FitsCubeSink::hand_over() {
  for (const auto& [product, file] : files_) file.flush();
  return std::move(tally_);
}

void FitsCubeSink::take_over(const CubeTally& other) {
  if (other.header_bytes != tally_.header_bytes ||
      other.weight_sums.size() != tally_.weight_sums.size()) {
    throw Error("the parts of the cube disagree on its layout");
  }
  tally_.planes += other.planes;
  for (const auto& [product, checksum] : other.checksums) tally_.checksums[product].add(checksum);
  for (std::size_t i = 0; i < other.weight_sums.size(); ++i) {
    tally_.weight_sums[i] += other.weight_sums[i];
  }
  tally_.beams.resize(std::max(tally_.beams.size(), other.beams.size()));
  for (std::size_t i = 0; i < other.beams.size(); ++i) {
    if (other.beams[i]) tally_.beams[i] = other.beams[i];
  }
}

std::uint64_t FitsCubeSink::offset_of(std::size_t plane) const {
  return tally_.header_bytes + plane * shape_.pixel_count() * sizeof(float);
}

std::uint64_t FitsCubeSink::data_end() const {
  return round_up(offset_of(layout_->plane_count()), fits_block_bytes);
}

// One write for each run of frames that are neighbours in the file.
void FitsCubeSink::write_pixels(const ImageBatch& batch) {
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
    tally_.weight_sums.at((batch.first_frame + i) * layout_->pol_count() + batch.pol_index) =
        batch.weight_sums[i];
  }
}

void FitsCubeSink::keep_beams(const ImageBatch& batch) {
  tally_.beams.resize(layout_->plane_count());
  const std::size_t pixels = shape_.pixel_count();
  for (std::size_t i = 0; i < batch.frame_count; ++i) {
    tally_.beams.at(layout_->plane_of(batch.first_frame + i, batch.pol_index)) =
        batch.beams.empty()
            ? fit_beam(batch.pixels.subspan(i * pixels, pixels), byte_order(), shape_)
            : batch.beams[i];
  }
}

std::vector<std::byte> FitsCubeSink::describe_beams() {
  std::vector<Beam> fitted;
  for (const std::optional<Beam>& beam : tally_.beams) {
    if (beam) fitted.push_back(*beam);
  }
  if (fitted.empty()) return {};
  const Beam typical = median_by_area(fitted);
  header_.add("BMAJ", typical.major_deg, "FWHM of the beam, deg");
  header_.add("BMIN", typical.minor_deg, "deg");
  header_.add("BPA", typical.angle_deg, "deg, east of north");
  const auto is_typical = [&](const Beam& beam) { return same_beam(typical, beam); };
  if (std::all_of(fitted.begin(), fitted.end(), is_typical)) return {};
  header_.add("CASAMBM", true, "planes differ: see the BEAMS table");
  return beams_table(*layout_, tally_.beams);
}

}  // namespace uvflow
