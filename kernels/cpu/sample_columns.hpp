// Samples with a member to an array, so that the maths on them vectorises.
#pragma once

#include <algorithm>
#include <numeric>

#include "kernels/cpu/columns.hpp"
#include "kernels/samples.hpp"

namespace uvflow::cpu {

template <int length>
class SampleColumns {
 public:
  int count = 0;
  Column<int, length> frame;
  Column<std::uint32_t, length> element;

  [[nodiscard]] Sample at(int i) const {
    return {{u_high_[i], u_low_[i]},
            {v_high_[i], v_low_[i]},
            {w_high_[i], w_low_[i]},
            frame[i],
            element[i]};
  }

  // Takes the samples numbered number_of(0), number_of(1) and so on.
  template <typename NumberOf>
  void gather(SampleView view, const NumberOf& number_of) {
    for (int i = 0, end = count; i < end; ++i) {
      const std::uint32_t number = number_of(i);
      const std::uint32_t row = view.channel_count.quotient(number);
      const std::uint32_t column = number - row * view.channel_count.value();
      rows_[i] = view.rows[row];
      channels_[i] = view.channels[view.rows[row].setup * view.setup_stride + column];
      element[i] = row * view.row_stride + column;
    }
    // Each sample now has a row and a channel to itself.
    view.rows = rows_.data(), view.channels = channels_.data(), view.setup_stride = 0;
    for (int i = 0, end = count; i < end; ++i) set(i, view.at(i, i));
  }

  // Takes `size` adjacent samples of one row, as its own from `start` on.
  void read_row(SampleView view, std::uint32_t row_index, std::uint32_t column, int start,
                int size) {
    Row row = view.rows[row_index];
    view.channels += row.setup * view.setup_stride + column;
    view.rows = &row, view.setup_stride = 0;
    for (int i = 0; i < size; ++i) set(start + i, view.at(0, i));
    std::iota(&element[start], &element[start] + size, row_index * view.row_stride + column);
  }

 private:
  void set(int i, const Sample& sample) {
    u_high_[i] = sample.u.high, u_low_[i] = sample.u.low;
    v_high_[i] = sample.v.high, v_low_[i] = sample.v.low;
    w_high_[i] = sample.w.high, w_low_[i] = sample.w.low;
    frame[i] = sample.frame;
  }

  Column<float, length> u_high_, u_low_, v_high_, v_low_, w_high_, w_low_;
  Column<Row, length> rows_;
  Column<RowChannel, length> channels_;
};

// Consecutive samples, each with the greatest of its weights in some polarisations.
struct SampleRun : SampleColumns<column_length> {
  std::uint32_t first = 0;
  Column<float> weight;

  void read(const SampleView& view, int first_pol, int end_pol) {
    std::fill_n(weight.begin(), count, -INFINITY);
    const std::uint32_t channels = view.channel_count.value();
    if (channels < least_vector_length) {
      gather(view, [&](int i) { return first + i; });
      for (int pol = first_pol; pol < end_pol; ++pol) {
        for (int i = 0; i < count; ++i)
          weight[i] = greater(weight[i], view.weights[pol][element[i]]);
      }
      return;
    }
    std::uint32_t row = view.channel_count.quotient(first);
    std::uint32_t column = first - row * channels;
    for (int start = 0, size = 0; start < count; start += size, ++row, column = 0) {
      size = std::min<int>(count - start, channels - column);
      read_row(view, row, column, start, size);
      for (int pol = first_pol; pol < end_pol; ++pol) {
        const float* own = view.weights[pol] + element[start];
        for_each_lane(size, [&](int i) { weight[start + i] = greater(weight[start + i], own[i]); });
      }
    }
  }
};

// Calls use(run) for the samples numbered from `first` to `end`.
template <typename Use>
void for_each_run(const SampleView& view, int first_pol, int end_pol, std::uint32_t first,
                  std::uint32_t end, const Use& use) {
  SampleRun run;
  for (run.first = first; run.first < end; run.first += column_length) {
    run.count = std::min<std::uint32_t>(column_length, end - run.first);
    run.read(view, first_pol, end_pol);
    use(run);
  }
}

}  // namespace uvflow::cpu
