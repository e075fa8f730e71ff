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

}  // namespace

double check_file(const std::string& input_path, const std::string& image_path) {
  const FitsReader input(open_input(input_path));
  const FitsReader output(open_input(image_path));
  const auto size = static_cast<int>(output.integer("NAXIS1").value_or(0));
  const std::vector<float> image = first_values(output, static_cast<std::size_t>(size) * size);
  if (input.keyword("GROUPS") != "T") {
    const std::vector<float> cells = first_values(input, 2 * image.size());
    return sampled_error(image.size(), 64, [&](std::size_t pixel) {
      // An image of points is nearly empty, so the brightest pixel is always among those compared.
      if (pixel % 8 == 0) pixel = std::max_element(image.begin(), image.end()) - image.begin();
      return Comparison{image[pixel], plane_sum(cells.data(), size, pixel)};
    });
  }
  Samples samples = read_samples(input);
  samples.model.field = {size, size, output.number("CDELT2").value_or(0) * pi / 180};
  return sampled_error(image.size(), 64, [&](std::size_t pixel) {
    return Comparison{image[pixel], samples.direct_sum(pixel, true)};
  });
}

}  // namespace uvflow::bench
