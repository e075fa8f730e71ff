#include "io/simulate/planes_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/simulate/big_endian.hpp"
#include "io/simulate/site.hpp"
#include "kernels/error.hpp"

namespace uvflow::simulate {
namespace {

constexpr std::size_t max_coverage_samples = 100'000'000;
constexpr double default_declination_deg = -60;

// One side of the plane, whose origin is the middle cell.
struct GridAxis {
  int size;
  double step;  // wavelengths

  GridAxis(int side, double pixel_rad) : size(side), step(1 / (side * pixel_rad)) {}
  [[nodiscard]] int origin() const { return size / 2; }
  [[nodiscard]] double at(std::size_t cell) const {
    return (static_cast<double>(cell) - origin()) * step;
  }
  [[nodiscard]] std::optional<std::uint32_t> nearest(double wavelengths) const {
    const double cell = std::round(wavelengths / step) + origin();
    if (cell < 0 || cell >= size) return std::nullopt;
    return static_cast<std::uint32_t>(cell);
  }
};

// The cell of each sample that falls on the plane, in order.
std::vector<std::uint32_t> sampled_cells(const ArrayModel& model, GridAxis u, GridAxis v) {
  const Array array(model);
  if (array.row_count() * model.band_hz.count > max_coverage_samples) {
    throw Error(fmt::format("gridded coverage is limited to {} samples", max_coverage_samples));
  }
  std::vector<std::uint32_t> cells;
  const std::vector<double> channels_hz = frequencies_hz(model);
  for (std::size_t row = 0; row < array.row_count(); ++row) {
    const Uvw uvw_m = array.row(row).uvw_m;
    for (const double hz : channels_hz) {
      const auto x = u.nearest(uvw_m.u * hz / light_speed_m_s);
      const auto y = v.nearest(uvw_m.v * hz / light_speed_m_s);
      if (x && y) cells.push_back(*y * u.size + *x);
    }
  }
  if (cells.empty()) throw Error("every baseline is too long for pixels of this size");
  std::sort(cells.begin(), cells.end());
  return cells;
}

class PlaneSource {
 public:
  explicit PlaneSource(const PlanesOptions& options)
      : options_(options),
        u_(options.field.width, options.field.pixel_rad),
        v_(options.field.height, options.field.pixel_rad),
        correlations_(correlations_of(options.basis, options.correlation_count)),
        predictor_(options.sky, correlations_) {
    if (options.coverage) cells_ = sampled_cells(*options.coverage, u_, v_);
  }

  [[nodiscard]] std::size_t floats_per_cell() const { return options_.weights ? 3 : 2; }
  [[nodiscard]] std::size_t floats_per_row() const { return floats_per_cell() * u_.size; }

  [[nodiscard]] HeaderBuilder header(const Steps& band_hz) const {
    const std::array<std::uint64_t, 5> axes{
        floats_per_cell(), static_cast<std::uint64_t>(u_.size), static_cast<std::uint64_t>(v_.size),
        correlations_.size(), static_cast<std::uint64_t>(band_hz.count)};
    HeaderBuilder header = HeaderBuilder::for_image(axes);
    add_axis(header, 1, "COMPLEX", 1, 1);
    add_axis(header, 2, "UU", 0, u_.step, u_.origin() + 1);
    add_axis(header, 3, "VV", 0, v_.step, v_.origin() + 1);
    add_stokes_axis(header, 4, correlations_);
    add_frequency_axis(header, 5, band_hz);
    add_observation_cards(
        header, options_.coverage ? options_.coverage->declination_deg : default_declination_deg);
    return header;
  }

  // These rows of one frame, for each correlation.
  [[nodiscard]] std::vector<std::vector<float>> rows(std::size_t frame, std::size_t first,
                                                     std::size_t end) const {
    std::vector<std::vector<float>> planes(correlations_.size());
    for (std::vector<float>& plane : planes) plane.resize((end - first) * floats_per_row());
    std::vector<Visibility> line(u_.size);
    const double gain = gain_of(frame);
    for (std::size_t y = first; y < end; ++y) {
      predictor_.predict({u_.at(0), v_.at(y), 0}, {u_.step, 0, 0}, line);
      const std::vector<double> weights = weights_of_row(y);
      for (std::size_t x = 0; x < line.size(); ++x) {
        if (weights[x] == 0) continue;
        for (std::size_t c = 0; c < planes.size(); ++c) {
          float* cell = &planes[c][(y - first) * floats_per_row() + x * floats_per_cell()];
          cell[0] = static_cast<float>(line[x][c].real() * weights[x] * gain);
          cell[1] = static_cast<float>(line[x][c].imag() * weights[x] * gain);
          if (options_.weights) cell[2] = static_cast<float>(weights[x]);
        }
      }
    }
    return planes;
  }

 private:
  // Planes without weights are imaged as a plain sum, so they are divided by the total here.
  [[nodiscard]] double gain_of(std::size_t frame) const {
    const std::size_t total_weight = options_.coverage ? cells_.size() : u_.size * v_.size;
    return (1 + static_cast<double>(frame) * options_.brightening_per_frame) /
           static_cast<double>(options_.weights ? 1 : total_weight);
  }

  [[nodiscard]] std::vector<double> weights_of_row(std::size_t y) const {
    std::vector<double> weights(u_.size, options_.coverage ? 0 : 1);
    const std::size_t first = y * u_.size;
    for (auto cell = std::lower_bound(cells_.begin(), cells_.end(), first);
         cell != cells_.end() && *cell < first + u_.size; ++cell) {
      ++weights[*cell - first];
    }
    return weights;
  }

  const PlanesOptions& options_;
  GridAxis u_, v_;
  std::vector<Pol> correlations_;
  Predictor predictor_;
  std::vector<std::uint32_t> cells_;
};

}  // namespace

void write_planes(const std::filesystem::path& path, const PlanesOptions& options,
                  Existing existing) {
  validate(options.field);
  const Steps band_hz{1.4e9, 1.4e9 + 1e5 * (options.frame_count - 1.0), options.frame_count};
  validate_band(band_hz);
  const PlaneSource source(options);
  const std::vector<std::byte> header = source.header(band_hz).bytes();
  const std::size_t height = options.field.height;
  const std::uint64_t row_bytes = source.floats_per_row() * sizeof(float);
  const std::uint64_t plane_bytes = height * row_bytes;
  const std::uint64_t frame_bytes = options.correlation_count * plane_bytes;

  OutputFile file(path, existing);
  file.reserve(header.size() + round_up(options.frame_count * frame_bytes, fits_block_bytes));
  file.write(0, header);
  const std::size_t piece_rows = divide_up(piece_floats / 4, source.floats_per_row());
  const std::size_t pieces_per_frame = divide_up(height, piece_rows);
  ThreadPool pool(std::max(options.threads, 1));
  pool.for_ranges(options.frame_count * pieces_per_frame, 1, [&](std::size_t piece, std::size_t) {
    const std::size_t frame = piece / pieces_per_frame;
    const std::size_t first = piece % pieces_per_frame * piece_rows;
    std::uint64_t offset = header.size() + frame * frame_bytes + first * row_bytes;
    for (auto& plane : source.rows(frame, first, std::min(first + piece_rows, height))) {
      write_big_endian(file, offset, plane);
      offset += plane_bytes;
    }
  });
  file.publish();
}

}  // namespace uvflow::simulate
