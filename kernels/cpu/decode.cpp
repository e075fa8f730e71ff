#include <algorithm>
#include <mutex>

#include "kernels/cpu/columns.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

constexpr std::size_t row_cost = 16;  // in samples, for sharing rows out among threads

// The correlations that one polarisation takes, for some channels of one band of a row.
struct Unpacked {
  struct Term {
    Column<float> real, imaginary, weight;
  };
  Term terms[2];

  void read(const DecodeSamples& op, const Mixture& mixture, std::uint32_t row, int band,
            int channel, int count) {
    const RowLayout& layout = op.layout;
    for (int i = 0; i < mixture.term_count; ++i) {
      const auto fill = [&](Column<float>& column, const SampleArray& array, std::size_t offset) {
        unpack(op.raw.at(row, array, band, channel, mixture.correlations[i]) + offset,
               array.channel_stride, array.first.encoding, true, count, column.data());
      };
      fill(terms[i].real, layout.values, 0);
      fill(terms[i].imaginary, layout.values, layout.imaginary_offset_bytes);
      if (layout.has_weights) {
        fill(terms[i].weight, layout.weights, 0);
      } else {
        std::fill_n(terms[i].weight.begin(), count, 1);
      }
    }
  }

  // As an input of one usable row, whose layout the compiler knows. A lone term is taken twice, the
  // second time with a factor of zero.
  void decode(const Mixture& mixture, int count, Complex* __restrict values,
              float* __restrict weights) const {
    const auto array_at = [](std::size_t offset) {
      return SampleArray{{0, offset}, sizeof(Term), sizeof(float)};
    };
    const int last = mixture.term_count - 1;
    const Complex last_factor = last == 0 ? Complex{0, 0} : mixture.factors[last];
    Row row{.fate = Fate::used};
    DecodeSamples op{.raw = {{reinterpret_cast<const std::byte*>(terms)}},
                     .layout = {.values = array_at(offsetof(Term, real)),
                                .imaginary_offset_bytes = offsetof(Term, imaginary),
                                .has_weights = true,
                                .weights = array_at(offsetof(Term, weight))},
                     .rows = &row,
                     .out = {.pol_count = 1,
                             .mixtures = {{2, {0, last}, {mixture.factors[0], last_factor}}},
                             .values = {values},
                             .weights = {weights}}};
    op.layout.channels_per_band = 0;  // so that each column is its own channel, in any band
    for (int i = 0; i < count; ++i) decode_sample<true>(op, 0, i);
  }
};

void decode_in_runs(const DecodeSamples& op, std::uint32_t row) {
  Unpacked unpacked;
  const int width = op.out.channel_count.value();
  for (int column = 0, count = 0; column < width; column += count) {
    const auto [band, channel] =
        std::div(op.out.first_channel + column, op.layout.channels_per_band);
    count = std::min({column_length, width - column, op.layout.channels_per_band - channel});
    for (int pol = 0; pol < op.out.pol_count; ++pol) {
      const Mixture& mixture = op.out.mixtures[pol];
      Complex* values = op.out.values[pol] + row * width + column;
      float* weights = op.out.weights[pol] + row * width + column;
      unpacked.read(op, mixture, row, band, channel, count);
      unpacked.decode(mixture, count, values, weights);
    }
  }
}

// The operation is taken by value, so that stores cannot alias its members.
template <bool plain>
void decode_singly(const DecodeSamples op, std::uint32_t first_row, std::uint32_t end_row) {
  for (std::uint32_t row = first_row; row < end_row; ++row) {
    for (std::uint32_t column = 0; column < op.out.channel_count.value(); ++column) {
      decode_sample<plain>(op, row, column);
    }
  }
}

}  // namespace

void run(const DecodeRows& op, ThreadPool& pool) {
  std::mutex mutex;
  for_each_range(pool, op.raw.count, row_cost, [&](std::size_t first, std::size_t end) {
    TimeBounds bounds{};
    for (std::size_t row = first; row < end; ++row) bounds = widest(bounds, decode_row(op, row));
    const std::lock_guard lock(mutex);
    *op.time_bounds = widest(*op.time_bounds, bounds);
  });
}

void run(const DecodeSamples& op, ThreadPool& pool) {
  const int channels = op.out.channel_count.value();
  const bool plain = op.is_plain();
  const bool has_runs = std::min(channels, op.layout.channels_per_band) >= least_vector_length &&
                        std::all_of(op.out.mixtures, op.out.mixtures + op.out.pol_count,
                                    [](const Mixture& mixture) { return mixture.term_count > 0; });
  for_each_range(pool, op.raw.count, 4 * channels, [&](std::size_t first, std::size_t end) {
    if (!plain) return decode_singly<false>(op, first, end);
    if (!has_runs) return decode_singly<true>(op, first, end);
    for (std::size_t row = first; row < end; ++row) {
      op.rows[row].fate == Fate::used ? decode_in_runs(op, row)
                                      : decode_singly<true>(op, row, row + 1);
    }
  });
}

void run(const ApplyFlags& op, ThreadPool& pool) {
  for_each_range(pool, op.raw.count, row_cost, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) flag_row(op, row);
  });
}

}  // namespace uvflow::cpu
