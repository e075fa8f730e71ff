#include "pipeline/row_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/decode.hpp"
#include "kernels/error.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/row_heads.hpp"

namespace uvflow {
namespace {

// Consecutive rows that have the same values of the two parameters scanned.
struct RowRun {
  std::array<double, 2> values;
  std::size_t first_row;
  std::size_t end_row;
};

using Parameters = std::array<Parameter, 2>;

// Calls on_run for every run, in order. A run may come in several parts.
void scan(const VisibilityInput& input, const Parameters& parameters, ThreadPool& pool,
          const std::function<void(const RowRun&)>& on_run) {
  constexpr std::size_t task_rows = 4096;
  constexpr std::size_t round_rows = 256 * task_rows;
  for (std::size_t start = 0; start < input.row_count; start += round_rows) {
    const std::size_t count = std::min(round_rows, input.row_count - start);
    std::vector<std::vector<RowRun>> found(divide_up(count, task_rows));
    pool.for_ranges(count, task_rows, [&](std::size_t first, std::size_t end) {
      RowHeads heads(input, parameters);
      const RawRows& raw = heads.read(start + first, end - first);
      std::vector<RowRun>& runs = found[first / task_rows];
      for (std::size_t i = 0; i < end - first; ++i) {
        const std::array values{raw.read(i, parameters[0]), raw.read(i, parameters[1])};
        if (runs.empty() || runs.back().values != values)
          runs.push_back({values, start + first + i});
        runs.back().end_row = start + first + i + 1;
      }
    });
    for (const auto& runs : found) std::for_each(runs.begin(), runs.end(), on_run);
  }
}

// Some of an input's rows, as if they were all that it had.
class RowSelection {
 public:
  void append(std::size_t first_row, std::size_t end_row) {
    if (scans_.empty() || scans_.back().first_row + size_ - scans_.back().position != first_row) {
      scans_.push_back({size_, first_row});
    }
    size_ += end_row - first_row;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  void read(const Records& whole, std::uint64_t offset, std::span<std::byte> bytes) const {
    const std::size_t row_bytes = whole.record_bytes;
    auto next = std::partition_point(scans_.begin(), scans_.end(), [&](const Scan& scan) {
      return scan.position * row_bytes <= offset;
    });
    for (; !bytes.empty(); ++next) {
      const Scan& scan = *std::prev(next);
      const std::size_t end = (next == scans_.end() ? size_ : next->position) * row_bytes;
      const std::size_t count = std::min<std::size_t>(bytes.size(), end - offset);
      read_records(whole, offset + (scan.first_row - scan.position) * row_bytes,
                   bytes.first(count));
      bytes = bytes.subspan(count);
      offset += count;
    }
  }

 private:
  struct Scan {
    std::size_t position;  // among the selected rows
    std::size_t first_row;
  };
  std::vector<Scan> scans_;
  std::size_t size_ = 0;
};

struct FieldRows {
  RowSelection rows;
  std::map<int, std::size_t> rows_of_setup;
};

template <typename Entry>
const Entry& entry_with_id(const std::vector<Entry>& table, int id, bool is_only_id,
                           std::string_view what) {
  const auto found =
      std::find_if(table.begin(), table.end(), [&](const Entry& entry) { return entry.id == id; });
  if (found != table.end()) return *found;
  if (table.size() == 1 && is_only_id) return table.front();
  throw Error(fmt::format("some rows belong to {} {}, which the file does not describe", what, id));
}

VisibilityInput narrow_to(VisibilityInput input, SkyField field, FieldRows found) {
  std::vector<FrequencySetup> setups;
  std::uint64_t samples = 0;
  for (const auto& [id, row_count] : found.rows_of_setup) {
    FrequencySetup& setup = setups.emplace_back(entry_with_id(input.setups, id, true, "set-up"));
    samples += row_count * setup.channels.size();
    for (std::size_t i = 0; i < setup.channels.size(); ++i) {
      const std::size_t band = i / input.layout.channels_per_band;
      if (band < field.band_offset_hz.size())
        setup.channels[i].frequency_hz += field.band_offset_hz[band];
    }
  }
  input.setups = std::move(setups);
  input.padding_samples = found.rows.size() * input.channel_count() - samples;
  field.band_offset_hz.clear();
  input.fields = {std::move(field)};
  if (found.rows.size() == input.row_count) return input;

  input.row_count = found.rows.size();
  const auto rows = std::make_shared<const RowSelection>(std::move(found.rows));
  for (Records& part : input.parts) {
    part = {part.record_bytes,
            [rows, whole = part](std::uint64_t offset, std::span<std::byte> bytes) {
              rows->read(whole, offset, bytes);
            }};
  }
  return input;
}

}  // namespace

std::vector<VisibilityInput> split_by_field(const VisibilityInput& input, ThreadPool& pool) {
  const bool has_setups = input.setups.size() > 1 && input.layout.setup.present();
  std::map<int, FieldRows> found;
  const auto add = [&](const RowRun& run) {
    FieldRows& field =
        found[input.layout.source.present() ? to_id(run.values[0]) : input.fields.at(0).id];
    field.rows.append(run.first_row, run.end_row);
    field.rows_of_setup[has_setups ? to_id(run.values[1]) : input.setups.at(0).id] +=
        run.end_row - run.first_row;
  };
  if (has_setups || input.layout.source.present()) {
    scan(input, {input.layout.source, has_setups ? input.layout.setup : Parameter{}}, pool, add);
  } else {
    add({{}, 0, input.row_count});
  }
  for (const int id : input.omitted_fields) found.erase(id);
  std::vector<VisibilityInput> fields;
  for (auto& [id, rows] : found) {
    const SkyField& field = entry_with_id(input.fields, id, found.size() == 1, "source");
    fields.push_back(narrow_to(input, field, std::move(rows)));
  }
  return fields;
}

std::vector<TimeStep> index_times(const VisibilityInput& input, ThreadPool& pool) {
  if (!input.layout.time_jd.present()) return {};
  const auto join = [](TimeStep& step, std::size_t first_row, std::size_t end_row) {
    step.first_row = std::min(step.first_row, first_row);
    step.end_row = std::max(step.end_row, end_row);
  };
  std::map<double, TimeStep> exact;
  scan(input, {input.layout.time_jd, {}}, pool, [&](const RowRun& run) {
    const double jd = run.values[0];
    if (!std::isfinite(jd)) return;
    join(exact.try_emplace(jd, TimeStep{jd, run.first_row}).first->second, run.first_row,
         run.end_row);
  });
  constexpr double same_time_days = 1e-4 / 86400;
  std::vector<TimeStep> steps;
  for (const auto& [jd, step] : exact) {
    if (steps.empty() || jd - steps.back().jd > same_time_days) steps.push_back(step);
    join(steps.back(), step.first_row, step.end_row);
  }
  return steps;
}

}  // namespace uvflow
