#include "io/predicted/predicted_uvfits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "pipeline/row_heads.hpp"
#include "pipeline/version.hpp"

namespace uvflow {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 20;

const std::filesystem::path& checked_output_path(const PredictedSettings& settings) {
  std::error_code absent;
  if (equivalent(settings.input_path, settings.output_path, absent)) {
    throw Error(fmt::format("{} is the input, which is never changed: choose another output",
                            settings.output_path.string()));
  }
  return settings.output_path;
}

HeaderBuilder history_of(const PredictedSettings& settings) {
  HeaderBuilder cards;
  cards.add_history(fmt::format(
      "uvflow {}: the visibilities {}", version,
      settings.mode == PredictMode::subtract ? "had a model subtracted" : "are a model's"));
  for (const std::string& line : settings.history) cards.add_history(line);
  return cards;
}

}  // namespace

PredictedUvfits::PredictedUvfits(FitsReader& fits, const PredictedSettings& settings)
    : input_(fits.file()),
      rewriter_(fits),
      mode_(settings.mode),
      output_(checked_output_path(settings), settings.existing) {
  find_scans(settings.field_id);
  write_all_but_rows(fits, settings);
}

void PredictedUvfits::find_scans(std::optional<int> field_id) {
  const uvfits::RowFormat& format = rewriter_.input();
  const Parameter& source = rewriter_.input_layout().source;
  const auto read = [&](std::uint64_t offset, std::span<std::byte> bytes) {
    input_->read(format.data_offset + offset, bytes);
  };
  const VisibilityInput rows{.parts = {{format.row_bytes, read}}};
  RowHeads heads(rows, {&source, 1});
  constexpr std::size_t batch_rows = 4096;
  std::optional<int> first_id;
  bool has_several = false;
  for (std::size_t first = 0; field_id && source.present() && first < format.row_count;
       first += batch_rows) {
    const std::size_t count = std::min(batch_rows, format.row_count - first);
    const RawRows& raw = heads.read(first, count);
    for (std::uint32_t i = 0; i < count; ++i) {
      const int id = to_id(raw.read(i, source));
      if (!first_id) first_id = id;
      has_several = has_several || id != first_id;
      if (id == field_id) add_rows(first + i, 1);
    }
  }
  if (row_count_ > 0) return;
  if (has_several) throw Error(fmt::format("no rows belong to source {}", *field_id));
  // The rows of a lone field need not carry its id.
  add_rows(0, format.row_count);
}

void PredictedUvfits::add_rows(std::size_t first_row, std::size_t count) {
  if (scans_.empty() || scans_.back().first_row + scans_.back().count != first_row) {
    scans_.push_back({row_count_, first_row, 0});
  }
  scans_.back().count += count;
  row_count_ += count;
}

void PredictedUvfits::write_all_but_rows(const FitsReader& fits,
                                         const PredictedSettings& settings) {
  CardList cards(fits);
  rewriter_.edit_header(cards);
  cards.append(history_of(settings));
  const std::string header = cards.text();
  const uvfits::RowFormat& format = rewriter_.output();
  data_offset_ = cards.start() + header.size();
  const std::uint64_t tables_offset =
      data_offset_ + round_up<std::uint64_t>(format.row_count * format.row_bytes, fits_block_bytes);
  const std::uint64_t table_bytes = input_->size() - std::min(input_->size(), cards.next_start());
  output_.reserve(tables_offset + round_up(table_bytes, fits_block_bytes));
  copy(0, cards.start(), 0);
  output_.write(cards.start(), std::as_bytes(std::span(header)));
  copy(cards.next_start(), table_bytes, tables_offset);
}

void PredictedUvfits::copy(std::uint64_t from, std::uint64_t count, std::uint64_t to) const {
  std::vector<std::byte> bytes;
  for (std::uint64_t done = 0; done < count; done += bytes.size()) {
    bytes.resize(std::min<std::uint64_t>(batch_bytes, count - done));
    input_->read(from + done, bytes);
    output_.write(to + done, bytes);
  }
}

void PredictedUvfits::write(std::size_t first_row, std::size_t row_count,
                            std::span<const Complex> model) {
  const std::size_t row_samples = rewriter_.samples_per_row();
  if (first_row > row_count_ || row_count > row_count_ - first_row ||
      model.size() != row_count * row_samples) {
    throw Error(fmt::format("{} values for {} rows from row {} do not fit {} rows of {} values",
                            model.size(), row_count, first_row, row_count_, row_samples));
  }
  auto scan = std::prev(std::ranges::upper_bound(scans_, first_row, {}, &Scan::position));
  for (std::size_t position = first_row; !model.empty(); ++scan) {
    const std::size_t skipped = position - scan->position;
    const std::size_t count = std::min(model.size() / row_samples, scan->count - skipped);
    write_file_rows(scan->first_row + skipped, count, model.first(count * row_samples));
    model = model.subspan(count * row_samples);
    position += count;
  }
  rows_written_ += row_count;
}

void PredictedUvfits::write_file_rows(std::size_t first_row, std::size_t count,
                                      std::span<const Complex> model) const {
  const uvfits::RowFormat& from = rewriter_.input();
  const std::size_t out_row_bytes = rewriter_.output().row_bytes;
  const std::size_t batch_rows = divide_up(batch_bytes, out_row_bytes);
  std::vector<std::byte> stored, rewritten;
  for (std::size_t done = 0; done < count; done += batch_rows) {
    const std::size_t rows = std::min(batch_rows, count - done);
    stored.resize(rows * from.row_bytes);
    rewritten.resize(rows * out_row_bytes);
    input_->read(from.data_offset + (first_row + done) * from.row_bytes, stored);
    rewriter_.rewrite(stored, model.subspan(model.empty() ? 0 : done * rewriter_.samples_per_row()),
                      mode_, rewritten.data());
    output_.write(data_offset_ + (first_row + done) * out_row_bytes, rewritten);
  }
}

void PredictedUvfits::publish() {
  if (rows_written_ != row_count_) {
    throw Error(fmt::format("{} of {} rows were predicted", rows_written_.load(), row_count_));
  }
  std::size_t row = 0;
  for (const Scan& scan : scans_) {
    write_file_rows(row, scan.first_row - row, {});
    row = scan.first_row + scan.count;
  }
  write_file_rows(row, rewriter_.input().row_count - row, {});
  output_.publish();
}

}  // namespace uvflow
