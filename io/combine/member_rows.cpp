#include "io/combine/member_rows.hpp"

#include "pipeline/row_heads.hpp"

namespace uvflow {
namespace {

// Calls `use` with the raw rows, a row's place in them, and its place among those asked for.
void for_each_head(const VisibilityInput& input, std::initializer_list<Parameter> parameters,
                   std::size_t first_row, std::size_t count, const auto& use) {
  constexpr std::size_t batch_rows = 1024;
  RowHeads heads(input, parameters);
  for (std::size_t done = 0; done < count; done += batch_rows) {
    const std::size_t rows = std::min(batch_rows, count - done);
    const RawRows& raw = heads.read(first_row + done, rows);
    for (std::uint32_t row = 0; row < rows; ++row) use(raw, row, done + row);
  }
}

}  // namespace

MemberRows::MemberRows(VisibilityInput member, const VisibilityInput& whole,
                       std::vector<int> setup_ids)
    : input_(std::move(member)),
      setup_ids_(std::move(setup_ids)),
      transcoder_(input_, whole),
      row_samples_(whole.channel_count() * whole.correlations.size()) {}

void MemberRows::pack(std::size_t first_row, std::span<PackedIndex> rows) const {
  const RowLayout& layout = input_.layout;
  for_each_head(input_, {layout.time_jd, layout.setup}, first_row, rows.size(),
                [&](const RawRows& raw, std::uint32_t row, std::size_t place) {
                  const auto setup = std::ranges::find(
                      input_.setups, to_id(raw.read(row, layout.setup)), &FrequencySetup::id);
                  const bool is_listed = setup != input_.setups.end();
                  rows[place] = {
                      .time_jd = layout.time_jd.present() ? raw.read(row, layout.time_jd) : NAN,
                      .setup = setup_ids_[is_listed ? setup - input_.setups.begin() : 0]};
                });
}

void MemberRows::pack(std::size_t first_row, std::span<PackedBaseline> rows) const {
  const RowLayout& layout = input_.layout;
  for_each_head(input_,
                {layout.u_s, layout.v_s, layout.w_s, layout.baseline, layout.antenna1,
                 layout.antenna2, layout.subarray},
                first_row, rows.size(),
                [&](const RawRows& raw, std::uint32_t row, std::size_t place) {
                  const Antennas antennas = read_antennas(raw, layout, row);
                  PackedBaseline& to = rows[place];
                  to = {raw.read(row, layout.u_s), raw.read(row, layout.v_s),
                        raw.read(row, layout.w_s), antennas.first, antennas.second};
                  // Without antennas, only a row with no spacing is an autocorrelation.
                  if (!antennas.known && (to.u_s != 0 || to.v_s != 0 || to.w_s != 0)) ++to.antenna2;
                });
}

void MemberRows::pack(std::size_t first_row, std::span<PackedSample> samples) const {
  constexpr std::size_t batch_bytes = std::size_t{512} << 10;  // decoded while in the cache
  std::size_t row_bytes = 0;
  for (const Records& part : input_.parts) row_bytes += part.record_bytes;
  const std::size_t batch_rows = divide_up(batch_bytes, row_bytes);

  std::array<std::vector<std::byte>, max_row_parts> bytes;
  for (std::size_t row = first_row; !samples.empty(); row += batch_rows) {
    RawRows raw{
        .count = static_cast<std::uint32_t>(std::min(batch_rows, samples.size() / row_samples_))};
    for (std::size_t part = 0; part < input_.parts.size(); ++part) {
      raw.strides[part] = input_.parts[part].record_bytes;
      bytes[part].resize(raw.count * raw.strides[part]);
      read_records(input_.parts[part], row * raw.strides[part], bytes[part]);
      raw.parts[part] = bytes[part].data();
    }
    transcoder_.pack(raw, samples.first(raw.count * row_samples_));
    samples = samples.subspan(raw.count * row_samples_);
  }
}

double sample_max_uv_wavelengths(const VisibilityInput& input) {
  constexpr std::size_t places = 16, rows_each = 256;
  const RowLayout& layout = input.layout;
  double longest_s = 0;
  const std::size_t step = std::max(input.row_count / places, rows_each);
  for (std::size_t first = 0; first < input.row_count; first += step) {
    for_each_head(
        input, {layout.u_s, layout.v_s}, first, std::min(rows_each, input.row_count - first),
        [&](const RawRows& raw, std::uint32_t row, std::size_t /*place*/) {
          const double length_s = std::hypot(raw.read(row, layout.u_s), raw.read(row, layout.v_s));
          if (std::isfinite(length_s)) longest_s = std::max(longest_s, length_s);
        });
  }
  double highest_hz = 0;
  for (const FrequencySetup& setup : input.setups) {
    for (const Channel& channel : setup.channels) {
      highest_hz = std::max(highest_hz, channel.frequency_hz);
    }
  }
  return longest_s * highest_hz;
}

}  // namespace uvflow
