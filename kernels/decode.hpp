// From rows as a file stores them to coordinates, and a value and a weight for each polarisation.
#pragma once

#include "kernels/row_layout.hpp"
#include "kernels/samples.hpp"

namespace uvflow {

struct RawRows {
  const std::byte* parts[max_row_parts] = {};
  std::size_t strides[max_row_parts] = {};
  std::uint32_t count = 0;

  [[nodiscard]] UVFLOW_INLINE const std::byte* at(std::uint32_t row, const Field& field) const {
    return parts[field.part] + row * strides[field.part] + field.offset_bytes;
  }
  [[nodiscard]] UVFLOW_INLINE const std::byte* at(std::uint32_t row, const SampleArray& array,
                                                  int band, int channel, int correlation) const {
    return at(row, array.first) + band * array.band_stride + channel * array.channel_stride +
           correlation * array.correlation_stride;
  }
  // Zero for a parameter that the input lacks.
  [[nodiscard]] UVFLOW_INLINE double read(std::uint32_t row, const Parameter& parameter) const {
    double sum = 0;
    for (int i = 0; i < parameter.term_count; ++i) {
      sum += decode(at(row, parameter.terms[i]), parameter.terms[i].encoding);
    }
    return sum;
  }
};

// Zero, meaning unknown, for a number that no id could be.
UVFLOW_INLINE int to_id(double number) {
  return fabs(number) < 1e9 ? static_cast<int>(rint(number)) : 0;
}

struct Antennas {
  int first, second, subarray;
  bool known;
};

UVFLOW_INLINE Antennas read_antennas(const RawRows& raw, const RowLayout& layout,
                                     std::uint32_t row) {
  const double baseline = raw.read(row, layout.baseline);
  const int code = to_id(floor(baseline + 1e-3));
  const int subarray = layout.subarray.present() ? to_id(raw.read(row, layout.subarray))
                                                 : to_id(100 * (baseline - code)) + 1;
  if (layout.antenna1.present() && layout.antenna2.present()) {
    return {to_id(raw.read(row, layout.antenna1)), to_id(raw.read(row, layout.antenna2)), subarray,
            true};
  }
  if (code > 65536) return {(code - 65536) / 2048, (code - 65536) % 2048, subarray, true};
  return {code / 256, code % 256, subarray, layout.baseline.present()};
}

// The index of the first element that is greater than `value`.
UVFLOW_INLINE int upper_bound(const double* sorted, int count, double value) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) / 2;
    if (sorted[middle] <= value) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// Julian dates as the bits of positive doubles, which order as integers do. The earliest is stored
// inverted, so that zeros mean "none yet" and both ends grow by an atomic maximum.
struct TimeBounds {
  unsigned long long inverted_first;
  unsigned long long last;
};

UVFLOW_INLINE TimeBounds widest(const TimeBounds& a, const TimeBounds& b) {
  return {greater(a.inverted_first, b.inverted_first), greater(a.last, b.last)};
}

struct DecodeRows {
  RawRows raw;
  RowLayout layout;

  bool keeps_autocorrelations = false;
  double min_uv_s = 0;
  double max_uv_s = INFINITY;

  const int* setup_ids = nullptr;
  int setup_count = 1;

  // Time i lies between boundaries i - 1 and i. With no times, every row is in the first interval.
  const double* time_boundaries_jd = nullptr;
  const int* first_frame_of_time = nullptr;
  int time_count = 0;

  Row* rows = nullptr;
  TimeBounds* time_bounds = nullptr;
};

// Stores the row, and returns its time's contribution to the bounds.
UVFLOW_INLINE TimeBounds decode_row(const DecodeRows& op, std::uint32_t index) {
  const RowLayout& layout = op.layout;
  const double u = op.raw.read(index, layout.u_s);
  const double v = op.raw.read(index, layout.v_s);
  const double w = op.raw.read(index, layout.w_s);
  const double time = op.raw.read(index, layout.time_jd);
  Row row{split(u), split(v), split(w), 0, 0, Fate::used};

  const Antennas antennas = read_antennas(op.raw, layout, index);
  const bool finite = is_finite(row.u_s.high) && is_finite(row.v_s.high) && is_finite(row.w_s.high);
  const double length_s = sqrt(u * u + v * v);
  if (length_s < op.min_uv_s || length_s > op.max_uv_s) row.fate = Fate::outside_uv_range;
  if (!finite) row = {{}, {}, {}, 0, 0, Fate::not_finite};
  const bool is_auto =
      antennas.known ? antennas.first == antennas.second : u == 0 && v == 0 && w == 0;
  if (is_auto && !op.keeps_autocorrelations) row.fate = Fate::autocorrelation;

  const int setup_id = op.setup_count > 1 ? to_id(op.raw.read(index, layout.setup)) : 0;
  for (int i = 1; i < op.setup_count; ++i) {
    if (op.setup_ids[i] == setup_id) row.setup = i;
  }
  if (op.time_count > 0) {
    const int slot = upper_bound(op.time_boundaries_jd, op.time_count - 1, time);
    row.first_frame = fabs(time) < INFINITY ? op.first_frame_of_time[slot] : -1;
  }
  op.rows[index] = row;

  if (!(time > 0 && time < INFINITY) || row.first_frame < 0) return {0, 0};
  const auto bits = from_bits<unsigned long long>(time);
  return {~bits, bits};
}

// An output polarisation as a sum over one or two correlations. With none, every sample is
// zero and weighs 1, ready to be predicted.
struct Mixture {
  int term_count = 0;
  int correlations[2] = {};
  Complex factors[2] = {};
};

// Where decoded samples go: [row][channel], for a range of each row's channels.
struct DecodedSamples {
  int first_channel = 0;  // counted through every band
  Divisor channel_count;
  int pol_count = 0;
  Mixture mixtures[max_polarisations];
  Complex* values[max_polarisations] = {};
  float* weights[max_polarisations] = {};
};

struct DecodeSamples {
  RawRows raw;
  RowLayout layout;
  Divisor channels_per_band;
  const Row* rows = nullptr;
  DecodedSamples out;

  // Whether every value and weight is an aligned, unscaled float32.
  [[nodiscard]] bool is_plain() const {
    const auto plain = [&](const SampleArray& array) {
      const auto address = reinterpret_cast<std::uintptr_t>(raw.at(0, array.first));
      return array.first.encoding.is_plain_float() &&
             (address | raw.strides[array.first.part] | array.band_stride | array.channel_stride |
              array.correlation_stride | layout.imaginary_offset_bytes) %
                     4 ==
                 0;
    };
    return plain(layout.values) && (!layout.has_weights || plain(layout.weights)) &&
           !layout.value_scale.present();
  }
};

template <bool plain>
UVFLOW_INLINE void decode_sample(const DecodeSamples& op, std::uint32_t row, std::uint32_t column) {
  const RowLayout& layout = op.layout;
  const Encoding& encoding = layout.values.first.encoding;
  const std::uint32_t through_bands = op.out.first_channel + column;
  const int band = op.channels_per_band.quotient(through_bands);
  const int channel = through_bands - band * layout.channels_per_band;
  const bool scaled = !plain && layout.value_scale.present();
  const float scale = scaled ? static_cast<float>(op.raw.read(row, layout.value_scale)) : 1;
  // Integers are NaN only where the writer blanked them, which is how such files flag.
  const bool blanks_flag = !plain && encoding.has_blank;
  const Fate row_fate = op.rows[row].fate;
  const std::uint32_t element = row * op.out.channel_count.value() + column;

  for (int pol = 0; pol < op.out.pol_count; ++pol) {
    const Mixture& mixture = op.out.mixtures[pol];
    Complex sum{0, 0};
    float least_weight = mixture.term_count > 0 ? INFINITY : 1;
    bool weighted = true;
    for (int term = 0; term < mixture.term_count; ++term) {
      const int correlation = mixture.correlations[term];
      const std::byte* real = op.raw.at(row, layout.values, band, channel, correlation);
      const Complex value{decode_float<plain>(real, encoding),
                          decode_float<plain>(real + layout.imaginary_offset_bytes, encoding)};
      float weight = 1;
      if (layout.has_weights) {
        weight = decode_float<plain>(op.raw.at(row, layout.weights, band, channel, correlation),
                                     layout.weights.first.encoding);
      }
      sum = sum + mixture.factors[term] * value * scale;
      least_weight = lesser(least_weight, weight);
      weighted = weighted && weight > 0 && weight < INFINITY;
    }
    Fate fate = row_fate;
    if (fate != Fate::autocorrelation) {
      if (!is_finite(sum.re) || !is_finite(sum.im)) {
        fate = blanks_flag ? Fate::flagged : Fate::not_finite;
      }
      if (!weighted) fate = Fate::flagged;
    }
    op.out.values[pol][element] = fate == Fate::used ? sum : Complex{0, 0};
    op.out.weights[pol][element] = fate == Fate::used ? least_weight : weight_marking(fate);
  }
}

}  // namespace uvflow
