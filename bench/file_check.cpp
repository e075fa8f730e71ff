#include <algorithm>

#include "bench/direct_sums.hpp"
#include "bench/harness.hpp"
#include "io/fits/fits_reader.hpp"

namespace uvflow::bench {
namespace {

std::vector<float> first_values(const FitsReader& fits, std::size_t count) {
  std::vector<float> values(count);
  int status = 0;
  fits_read_img(fits.handle(), TFLOAT, 1, count, nullptr, values.data(), nullptr, &status);
  check_fits(status, "read the data");
  return values;
}

// The first `pols` of I, Q, U and V, from a simulated UVFITS of linear feeds whose rows start with
// u, v and w. A lone correlation stands for I.
Samples read_samples(const FitsReader& fits, std::size_t pols) {
  const auto card = [&](const char* key) { return fits.number(key).value_or(0); };
  const auto parameters = static_cast<std::size_t>(card("PCOUNT"));
  const auto correlations = static_cast<std::size_t>(card("NAXIS3"));
  const auto channels = static_cast<int>(card("NAXIS4"));
  const std::size_t second_hand = correlations > 1 ? 3 : 0;
  Samples samples{.pols = pols};
  samples.model.band_hz = {card("CRVAL4"), card("CRVAL4") + (channels - 1) * card("CDELT4"),
                           channels};
  std::vector<float> row(parameters + 3 * correlations * channels);
  const std::uint64_t start = fits.checked_data_offset();
  const auto rows = static_cast<std::size_t>(card("GCOUNT"));
  for (std::size_t i = 0; i < rows; ++i) {
    fits.file()->read(start + i * row.size() * sizeof(float),
                      std::as_writable_bytes(std::span(row)));
    for (float& number : row) number = reorder(number, ByteOrder::big_endian);
    samples.uvw_m.push_back(
        {row[0] * light_speed_m_s, row[1] * light_speed_m_s, row[2] * light_speed_m_s});
    for (std::size_t at = parameters; at < row.size(); at += 3 * correlations) {
      for (std::size_t pol = 0; pol < pols; ++pol) {
        const float* first = &row[at + pol / 2 * 6];
        const float* second = first + second_hand;
        const std::complex<float> a(first[0], first[1]), b(second[0], second[1]);
        const std::complex value =
            (pol % 2 == 0 ? a + b : a - b) * (pol == 3 ? std::complex(0.0F, -0.5F) : 0.5F);
        samples.values.insert(samples.values.end(), {value.real(), value.imag()});
        samples.weights.push_back(std::min(first[2], second[2]));
      }
    }
  }
  return samples;
}

// An image of points is nearly empty, so a few of its pixels say little. But every pixel counts in
// each cell of its transform, which should give back the Hermitian part of the plane.
double check_planes(const FitsReader& input, const FitsReader& output, int size) {
  const std::size_t pols = input.integer("NAXIS4").value_or(1);
  const auto mirrored = [&](std::size_t cell) { return (size / 2 * 2UL - cell) % size; };
  const std::size_t pixels = static_cast<std::size_t>(size) * size;
  const std::vector<float> cells = first_values(input, 2 * pols * pixels);
  std::vector<float> turned;  // times 1 + i, so that both parts of the transform show
  turned.reserve(cells.size());
  for (const float pixel : first_values(output, pols * pixels))
    turned.insert(turned.end(), 2, pixel);
  return sampled_error(pols * pixels, 64, [&](std::size_t index) {
    const std::size_t first = index / pixels * pixels;
    const std::size_t cell = index % pixels;
    const float* direct = &cells[2 * index];
    const float* mirror =
        &cells[2 * (first + mirrored(cell / size) * size + mirrored(cell % size))];
    return Comparison{plane_sum(&turned[2 * first], size, cell) / static_cast<double>(pixels),
                      (mirror[0] + direct[0] - mirror[1] + direct[1]) / 2};
  });
}

}  // namespace

double check_file(const std::string& input_path, const std::string& image_path, bool wide) {
  const FitsReader input(open_input(input_path));
  const FitsReader output(open_input(image_path));
  const auto size = static_cast<int>(output.integer("NAXIS1").value_or(0));
  if (input.keyword("GROUPS") != "T") return check_planes(input, output, size);
  const std::size_t pixels = static_cast<std::size_t>(size) * size;
  const std::size_t pols = output.integer("NAXIS4").value_or(1);
  const std::vector<float> images = first_values(output, pols * pixels);
  Samples samples = read_samples(input, pols);
  samples.model.field = {size, size, output.number("CDELT2").value_or(0) * pi / 180};
  return sampled_error(images.size(), 64, [&](std::size_t index) {
    return Comparison{images[index], samples.direct_sum(index % pixels, wide, index / pixels)};
  });
}

}  // namespace uvflow::bench
