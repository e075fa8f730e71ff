#include "io/combine/packed_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kernels/error.hpp"
#include "kernels/samples.hpp"

namespace uvflow {
namespace {

constexpr std::size_t max_setups = std::numeric_limits<decltype(Row::setup)>::max();
constexpr std::size_t pack_bytes = std::size_t{4} << 20;  // bounds the packers' own buffers

Parameter parameter_at(PackedPart part, std::size_t offset_bytes, NumberType type) {
  return {1, {{part, offset_bytes, {type}}}};
}

// Whole rows are packed where they are wanted, and a row that is cut goes through a buffer.
template <typename Element>
void read_packed(const Packer<Element>& pack, std::size_t row_elements, std::uint64_t offset,
                 std::span<std::byte> bytes) {
  const std::size_t row_bytes = row_elements * sizeof(Element);
  while (!bytes.empty()) {
    const std::size_t within = offset % row_bytes;
    const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(Element) == 0;
    std::size_t count = std::min(bytes.size(), row_bytes - within);
    if (count == row_bytes && aligned) {
      count = std::max(std::min(bytes.size(), pack_bytes) / row_bytes * row_bytes, row_bytes);
      pack(offset / row_bytes, {reinterpret_cast<Element*>(bytes.data()), count / sizeof(Element)});
    } else {
      std::vector<Element> row(row_elements);
      pack(offset / row_bytes, row);
      std::copy_n(std::as_bytes(std::span(row)).data() + within, count, bytes.data());
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

template <typename Element>
Records records_of(Packer<Element> packer, std::size_t row_elements) {
  const std::size_t row_bytes = row_elements * sizeof(Element);
  return {.record_bytes = row_bytes,
          .read = std::bind_front(read_packed<Element>, std::move(packer), row_elements),
          .granule_bytes = row_bytes};
}

}  // namespace

RowLayout packed_layout(std::size_t channel_count, std::size_t correlation_count) {
  using enum NumberType;
  RowLayout layout;
  layout.time_jd = parameter_at(index_part, offsetof(PackedIndex, time_jd), float64);
  layout.source = parameter_at(index_part, offsetof(PackedIndex, field), int32);
  layout.setup = parameter_at(index_part, offsetof(PackedIndex, setup), int32);
  layout.u_s = parameter_at(baseline_part, offsetof(PackedBaseline, u_s), float64);
  layout.v_s = parameter_at(baseline_part, offsetof(PackedBaseline, v_s), float64);
  layout.w_s = parameter_at(baseline_part, offsetof(PackedBaseline, w_s), float64);
  layout.antenna1 = parameter_at(baseline_part, offsetof(PackedBaseline, antenna1), int32);
  layout.antenna2 = parameter_at(baseline_part, offsetof(PackedBaseline, antenna2), int32);
  layout.values = {.first = {samples_part, offsetof(PackedSample, re)},
                   .correlation_stride = sizeof(PackedSample),
                   .channel_stride = correlation_count * sizeof(PackedSample)};
  layout.has_weights = true;
  layout.weights = layout.values;
  layout.weights.first.offset_bytes = offsetof(PackedSample, weight);
  layout.channels_per_band = static_cast<int>(channel_count);
  return layout;
}

void attach_packers(VisibilityInput& input, RowPackers packers) {
  if (input.setups.size() > max_setups) {
    throw Error(fmt::format("there are {} frequency set-ups, and the limit is {}",
                            input.setups.size(), max_setups));
  }
  input.layout = packed_layout(input.channel_count(), input.correlations.size());
  // With nothing to tell apart, split_by_field need not read the rows.
  if (input.fields.size() + input.omitted_fields.size() == 1) input.layout.source = {};
  input.parts = {
      records_of(std::move(packers.index), 1), records_of(std::move(packers.baseline), 1),
      records_of(std::move(packers.samples), input.channel_count() * input.correlations.size())};
}

}  // namespace uvflow
