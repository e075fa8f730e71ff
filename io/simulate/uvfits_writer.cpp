#include "io/simulate/uvfits_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "io/simulate/big_endian.hpp"
#include "io/simulate/random.hpp"
#include "io/simulate/site.hpp"
#include "kernels/error.hpp"

namespace uvflow::simulate {
namespace {

constexpr std::array parameter_names{"UU", "VV", "WW", "DATE", "DATE", "BASELINE", "INTTIM"};
constexpr std::size_t floats_per_sample = 3;

Uvw scaled(const Uvw& uvw, double factor) {
  return {uvw.u * factor, uvw.v * factor, uvw.w * factor};
}

// Rounds to a float's precision. Casts will not do: GCC 12 drops a pair of them when vectorising.
double as_stored(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, FLT_MANT_DIG)), exponent - FLT_MANT_DIG);
}

// Everything that a row is computed from.
class RowSource {
 public:
  explicit RowSource(const UvfitsOptions& options)
      : options_(options),
        array_(options.array),
        correlations_(correlations_of(options.basis, options.correlation_count)),
        predictor_(options.sky, correlations_) {}

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] std::size_t floats_per_row() const {
    return parameter_names.size() +
           floats_per_sample * correlations_.size() * options_.array.band_hz.count;
  }

  [[nodiscard]] HeaderBuilder header() const {
    const ArrayModel& model = options_.array;
    const std::array<std::uint64_t, 6> axes{floats_per_sample,
                                            correlations_.size(),
                                            static_cast<std::uint64_t>(model.band_hz.count),
                                            1,
                                            1,
                                            1};
    HeaderBuilder header =
        HeaderBuilder::for_groups(axes, parameter_names.size(), array_.row_count());
    add_axis(header, 1, "", 0, 1);  // the placeholder that marks random groups
    add_axis(header, 2, "COMPLEX", 1, 1);
    add_stokes_axis(header, 3, correlations_);
    add_frequency_axis(header, 4, model.band_hz);
    add_axis(header, 5, "IF", 1, 1);
    add_axis(header, 6, "RA", right_ascension_deg, 1);
    add_axis(header, 7, "DEC", model.declination_deg, 1);
    constexpr std::size_t first_date = 3;
    for (std::size_t index = 0; index < parameter_names.size(); ++index) {
      header.add(fmt::format("PTYPE{}", index + 1), parameter_names.at(index));
      header.add(fmt::format("PSCAL{}", index + 1), 1.0);
      header.add(fmt::format("PZERO{}", index + 1), index == first_date ? reference_jd : 0.0);
    }
    add_observation_cards(header, model.declination_deg);
    header.add("EPOCH", 2000.0);  // deprecated by FITS, but it is the card that pyuvdata reads
    return header;
  }

  [[nodiscard]] std::vector<float> rows(std::size_t first, std::size_t end) const {
    const Steps& band_hz = options_.array.band_hz;
    std::vector<float> values((end - first) * floats_per_row());
    std::vector<Visibility> channels(band_hz.count);
    for (std::size_t index = first; index < end; ++index) {
      float* row = &values[(index - first) * floats_per_row()];
      const auto parameters = parameters_of(array_.row(index));
      // Predicted where the file says the sample is, after rounding, so that the two agree.
      const Uvw uvw_s{parameters[0], parameters[1], parameters[2]};
      predictor_.predict(scaled(uvw_s, band_hz.first), scaled(uvw_s, band_hz.step()), channels);
      store_samples(index, channels, std::copy(parameters.begin(), parameters.end(), row));
    }
    return values;
  }

 private:
  [[nodiscard]] std::array<double, parameter_names.size()> parameters_of(
      const Array::Row& row) const {
    const Uvw uvw_s = scaled(row.uvw_m, 1 / light_speed_m_s);
    // The first DATE is exact in a float, and the second holds the few minutes that remain.
    const double days = days_at(row.hour);
    const double coarse_days = std::floor(days * 256) / 256;
    const int first = row.antenna1 + 1, second = row.antenna2 + 1;
    const int baseline =
        options_.array.antenna_count < 256 ? 256 * first + second : 2048 * first + second + 65536;
    const double interval_s = (days_at(options_.array.hours.step()) - days_at(0)) * 86400;
    return {as_stored(uvw_s.u),
            as_stored(uvw_s.v),
            as_stored(uvw_s.w),
            coarse_days,
            days - coarse_days,
            static_cast<double>(baseline),
            interval_s > 0 ? interval_s : 1};
  }

  void store_samples(std::size_t row, std::span<const Visibility> channels, float* out) const {
    // The streams below these placed the antennas.
    Random random(options_.array.seed, options_.array.antenna_count + row);
    for (const Visibility& channel : channels) {
      for (std::complex<double> value : std::span(channel).first(correlations_.size())) {
        const double weight = options_.unequal_weights ? random.uniform(0.5, 2) : 1;
        if (options_.noise_jy > 0) {
          value += random.normal_pair() * (options_.noise_jy / std::sqrt(weight));
        }
        *out++ = static_cast<float>(value.real());
        *out++ = static_cast<float>(value.imag());
        *out++ = static_cast<float>(weight);
      }
    }
  }

  const UvfitsOptions& options_;
  Array array_;
  std::vector<Pol> correlations_;
  Predictor predictor_;
};

}  // namespace

void write_uvfits(const std::filesystem::path& path, const UvfitsOptions& options,
                  Existing existing) {
  if (!(options.noise_jy >= 0 && std::isfinite(options.noise_jy))) {
    throw Error("the noise must be zero or a positive number");
  }
  const RowSource source(options);
  const std::size_t row_count = source.array().row_count();
  const std::uint64_t row_bytes = source.floats_per_row() * sizeof(float);
  const std::vector<std::byte> header = source.header().bytes();
  const std::vector<std::byte> antennas = antenna_table(source.array(), options.basis);
  const std::uint64_t antennas_offset =
      header.size() + round_up(row_count * row_bytes, fits_block_bytes);

  OutputFile file(path, existing);
  file.reserve(antennas_offset + antennas.size());
  file.write(0, header);
  file.write(antennas_offset, antennas);
  ThreadPool pool(std::max(options.threads, 1));
  pool.for_ranges(row_count, divide_up(piece_floats, source.floats_per_row()),
                  [&](std::size_t first, std::size_t end) {
                    std::vector<float> values = source.rows(first, end);
                    write_big_endian(file, header.size() + first * row_bytes, values);
                  });
  file.publish();
}

}  // namespace uvflow::simulate
