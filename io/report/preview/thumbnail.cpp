#include "io/report/preview/thumbnail.hpp"

#include <algorithm>

#include "kernels/portable.hpp"

namespace uvflow::preview {
namespace {

// The finite pixels of one block.
struct Block {
  float least = INFINITY;
  float greatest = -INFINITY;
  float count = 0;
  double sum = 0;
};

// Totals down each column of a band of rows, laid out so that the loop over pixels vectorises.
struct Columns {
  std::vector<float> least, greatest, count, sum;

  Columns(std::span<const float> band, std::size_t width)
      : least(width, INFINITY), greatest(width, -INFINITY), count(width), sum(width) {
    for (std::size_t first = 0; first < band.size(); first += width)
      add(band.subspan(first, width));
  }

  void add(std::span<const float> row) {
    for (std::size_t x = 0; x < row.size(); ++x) {
      const float value = is_finite(row[x]) ? row[x] : NAN;
      least[x] = std::min(least[x], value);
      greatest[x] = std::max(greatest[x], value);
    }
    for (std::size_t x = 0; x < row.size(); ++x) count[x] += is_finite(row[x]) ? 1.0F : 0.0F;
    for (std::size_t x = 0; x < row.size(); ++x) sum[x] += is_finite(row[x]) ? row[x] : 0.0F;
  }

  [[nodiscard]] Block merge(int first, int end) const {
    Block block;
    for (int x = first; x < end; ++x) {
      block = {std::min(block.least, least[x]), std::max(block.greatest, greatest[x]),
               block.count + count[x], block.sum + sum[x]};
    }
    return block;
  }
};

float median_of(std::vector<float>& values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

struct Background {
  double median = NAN;
  double noise = NAN;
};

Background background_of(std::vector<float> values) {
  constexpr double sigma_per_deviation = 1.4826;
  std::erase_if(values, [](float value) { return !is_finite(value); });
  if (values.empty()) return {};
  const float median = median_of(values);
  for (float& value : values) value = std::abs(value - median);
  return {median, sigma_per_deviation * median_of(values)};
}

// Moves from the mean to the extreme between 4 and 5 sigma, so that sources have no false edge.
float value_to_show(const Block& block, double median, double noise) {
  if (block.count == 0) return NAN;
  const double extreme =
      block.greatest - median >= median - block.least ? block.greatest : block.least;
  const double share = noise > 0 ? std::clamp(std::abs(extreme - median) / noise - 4, 0.0, 1.0) : 1;
  return static_cast<float>(std::lerp(block.sum / block.count, extreme, share));
}

}  // namespace

Thumbnail make_thumbnail(Size plane, Size limit, const RowReader& read_rows) {
  const Size step{divide_up(plane.width, limit.width), divide_up(plane.height, limit.height)};
  Thumbnail thumbnail{{divide_up(plane.width, step.width), divide_up(plane.height, step.height)}};
  std::vector<Block> blocks;
  std::vector<float> samples;  // one pixel of each block
  std::vector<float> band;
  blocks.reserve(thumbnail.size.width * thumbnail.size.height);
  for (int y = 0; y < plane.height; y += step.height) {
    band.resize(std::min(step.height, plane.height - y) * plane.width);
    read_rows(y, band);
    const Columns columns(band, plane.width);
    for (int x = 0; x < plane.width; x += step.width) {
      const Block& block =
          blocks.emplace_back(columns.merge(x, std::min(x + step.width, plane.width)));
      if (block.count == 0) continue;
      samples.push_back(is_finite(band[x]) ? band[x] : block.least);
      thumbnail.least = std::fmin(thumbnail.least, block.least);
      thumbnail.greatest = std::fmax(thumbnail.greatest, block.greatest);
    }
  }
  const Background background = background_of(std::move(samples));
  thumbnail.median = background.median;
  thumbnail.noise = background.noise;
  for (const Block& block : blocks) {
    thumbnail.cells.push_back(value_to_show(block, thumbnail.median, thumbnail.noise));
  }
  thumbnail.cell_noise = background_of(thumbnail.cells).noise;
  return thumbnail;
}

}  // namespace uvflow::preview
