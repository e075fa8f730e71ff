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

// Stokes I of a simulated UVFITS, whose rows start with u, v and w and whose hands come first.
Samples read_samples(const FitsReader& fits) {
  const auto card = [&](const char* key) { return fits.number(key).value_or(0); };
  const auto parameters = static_cast<std::size_t>(card("PCOUNT"));
  const auto correlations = static_cast<std::size_t>(card("NAXIS3"));
  const auto channels = static_cast<int>(card("NAXIS4"));
  const std::size_t second_hand = correlations > 1 ? 3 : 0;
  Samples samples{.pols = 1};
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
      for (const std::size_t part : {at, at + 1})
        samples.values.push_back((row[part] + row[part + second_hand]) / 2);
      samples.weights.push_back(std::min(row[at + 2], row[at + 2 + second_hand]));
    }
  }
  return samples;
}

// An image of points is nearly empty, so a few of its pixels say little. But every pixel counts in
// each cell of its transform, which should give back the Hermitian part of the plane. Sides are
// even.
double check_planes(const FitsReader& input, const FitsReader& output, int size) {
  constexpr std::size_t pols = 4;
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
        &cells[2 * (first + (size - cell / size) % size * size + (size - cell % size) % size)];
    return Comparison{plane_sum(&turned[2 * first], size, cell) / static_cast<double>(pixels),
                      (mirror[0] + direct[0] - mirror[1] + direct[1]) / 2};
  });
}

}  // namespace

double check_file(const std::string& input_path, const std::string& image_path) {
  const FitsReader input(open_input(input_path));
  const FitsReader output(open_input(image_path));
  const auto size = static_cast<int>(output.integer("NAXIS1").value_or(0));
  if (input.keyword("GROUPS") != "T") return check_planes(input, output, size);
  const std::vector<float> image = first_values(output, static_cast<std::size_t>(size) * size);
  Samples samples = read_samples(input);
  samples.model.field = {size, size, output.number("CDELT2").value_or(0) * pi / 180};
  return sampled_error(image.size(), 64, [&](std::size_t pixel) {
    return Comparison{image[pixel], samples.direct_sum(pixel, true)};
  });
}

}  // namespace uvflow::bench
