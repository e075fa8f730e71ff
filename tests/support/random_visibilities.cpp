#include "tests/support/random_visibilities.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace uvflow::test {
namespace {

template <typename T>
Records records_from(const std::vector<T>& values, std::size_t rows) {
  const auto bytes = std::as_bytes(std::span(values));
  return records_of({bytes.begin(), bytes.end()}, bytes.size() / rows);
}

bool is_within(double length, const UvRange& range) {
  return length >= range.min && length <= range.max;
}

}  // namespace

RandomVisibilities& RandomVisibilities::fill(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double highest_hz = *std::max_element(frequencies_hz.begin(), frequencies_hz.end());
  headers.clear();
  for (int time = 0; time < time_count; ++time) {
    for (int row = 0; row < rows_per_time; ++row) {
      headers.push_back(
          {max_uv * uniform(random) / highest_hz, max_uv * uniform(random) / highest_hz,
           max_w * uniform(random) / highest_hz, jd_of(time), 1.0 + row % 5, 6.0 + row % 7});
      headers.back().w_s += w_per_u * headers.back().u_s + w_per_v * headers.back().v_s;
    }
  }
  samples.resize(headers.size() * frequencies_hz.size() * correlations.size());
  std::uniform_real_distribution<float> number(-1, 1);
  for (Sample& sample : samples) {
    sample = {number(random), number(random), 1.5F + number(random)};
    if (flagged_fraction > 0 && std::abs(number(random)) < flagged_fraction)
      sample = {1e20F, NAN, -1};
  }
  return *this;
}

void RandomVisibilities::observe_point(double l, double m, const std::vector<Value>& flux) {
  const double n_minus_1 = std::sqrt(1 - l * l - m * m) - 1;
  for (std::size_t row = 0; row < headers.size(); ++row) {
    const Header& header = headers[row];
    const double delay_s = header.u_s * l + header.v_s * m + header.w_s * n_minus_1;
    for (std::size_t channel = 0; channel < frequencies_hz.size(); ++channel) {
      for (std::size_t i = 0; i < flux.size(); ++i) {
        const Value value =
            flux[i] * std::polar(1.0, 2 * std::numbers::pi * delay_s * frequencies_hz[channel]);
        at(row, channel, i).re = static_cast<float>(value.real());
        at(row, channel, i).im = static_cast<float>(value.imag());
      }
    }
  }
}

RandomVisibilities::Sample& RandomVisibilities::at(std::size_t row, std::size_t channel,
                                                   std::size_t correlation) {
  return samples.at((row * frequencies_hz.size() + channel) * correlations.size() + correlation);
}

VisibilityInput RandomVisibilities::input() const {
  VisibilityInput input{
      .row_count = headers.size(),
      .parts = {records_from(headers, headers.size()), records_from(samples, headers.size())},
      .setups = {{}},
      .fields = {{}}};
  RowLayout& layout = input.layout;
  std::size_t offset = 0;
  for (Parameter* parameter : {&layout.u_s, &layout.v_s, &layout.w_s, &layout.time_jd,
                               &layout.antenna1, &layout.antenna2}) {
    *parameter = {1, {{0, offset, {NumberType::float64}}}};
    offset += sizeof(double);
  }
  layout.values = {{1, offsetof(Sample, re)}, sizeof(Sample), sizeof(Sample) * correlations.size()};
  layout.weights = layout.values;
  layout.weights.first.offset_bytes = offsetof(Sample, weight);
  layout.has_weights = true;
  layout.channels_per_band = static_cast<int>(frequencies_hz.size());
  for (const int code : correlations) input.correlations.push_back(static_cast<Pol>(code));
  for (const double frequency_hz : frequencies_hz)
    input.setups[0].channels.push_back({frequency_hz, 1e6});
  return input;
}

std::vector<Term> RandomVisibilities::terms(Pol pol, const Grid& grid,
                                            const ImageSettings& settings,
                                            const Selection& selected) const {
  const std::map<int, Value> mixture = mixture_of(static_cast<int>(pol), correlations);
  const std::size_t channels = frequencies_hz.size();
  std::vector<Term> kept;
  for (std::size_t i = 0; i < headers.size() * channels; ++i) {
    const Header& row = headers[i / channels];
    if (selected && !selected(i / channels / rows_per_time, i % channels)) continue;
    const double hz = frequencies_hz[i % channels];
    Term term{row.u_s * hz, row.v_s * hz, settings.corrects_w ? row.w_s * hz : 0, 0, INFINITY};
    bool usable = row.antenna1 != row.antenna2;
    for (const auto& [code, factor] : mixture) {
      const auto index =
          std::find(correlations.begin(), correlations.end(), code) - correlations.begin();
      const Sample& sample = samples[i * correlations.size() + index];
      usable = usable && sample.weight > 0 && std::isfinite(sample.weight + sample.re + sample.im);
      term.value += factor * Value(sample.re, sample.im);
      term.weight = std::min<double>(term.weight, sample.weight);
    }
    const double length = std::sqrt(term.u * term.u + term.v * term.v);
    if (usable && std::max(std::abs(term.u), std::abs(term.v)) < 0.5 / grid.pixel_x_rad &&
        is_within(length, settings.uv_wavelengths) &&
        is_within(length / hz * 299792458, settings.uv_metres)) {
      kept.push_back(term);
    }
  }
  const auto [scheme, robustness] = settings.weighting;
  if (scheme != Weighting::Scheme::natural) {
    weigh_by_density(kept, grid, scheme == Weighting::Scheme::briggs ? &robustness : nullptr);
  }
  const double sigma_rad = settings.taper_rad / std::sqrt(8 * std::log(2));
  for (Term& term : kept) {
    term.weight *= std::exp(-2 * std::pow(std::numbers::pi * sigma_rad, 2) *
                            (term.u * term.u + term.v * term.v));
  }
  return kept;
}

double RandomVisibilities::worst_error(const Images& images, const ImageSettings& settings,
                                       std::size_t frame, const Selection& selected,
                                       int max_pixels) const {
  if (!images.finished) return INFINITY;
  const CubeShape& shape = images.result.shape;
  const Grid grid{shape.width, shape.height, shape.pixel_x_rad, shape.pixel_y_rad};
  double worst = 0;
  for (std::size_t pol = 0; pol < shape.pols.size(); ++pol) {
    std::vector<Term> used = terms(shape.pols[pol], grid, settings, selected);
    for (const Product product : shape.products) {
      for (Term& term : used) term.value = product == Product::psf ? 1 : term.value;
      worst = std::max(worst, relative_error(images.plane(frame, pol, product), used, grid,
                                             total_weight(used), max_pixels));
    }
  }
  return worst;
}

}  // namespace uvflow::test
