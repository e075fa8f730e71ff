// A copy of a UVFITS file with a model in place of its visibilities, or taken from them.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "io/fits/output_file.hpp"
#include "io/predicted/row_rewriter.hpp"

namespace uvflow {

struct PredictedSettings {
  std::filesystem::path input_path;  // only so that the output can never replace it
  std::filesystem::path output_path;
  Existing existing = Existing::keep;
  PredictMode mode = PredictMode::replace;
  // The SkyField::id of the field that is predicted; empty for every row. The model of the other
  // fields is zero, so their values are kept when subtracting, and are otherwise zero.
  std::optional<int> field_id;
  std::vector<std::string> history;  // lines for HISTORY cards, after one that says what was done
};

// Keeps the input's cards, row parameters, weights and tables. A sample that only its value marks
// as bad stays bad. An output that is destroyed unpublished is removed.
class PredictedUvfits {
 public:
  // Takes a file that read_visibilities accepts, and needs the reader no longer than this.
  PredictedUvfits(FitsReader& fits, const PredictedSettings& settings);

  [[nodiscard]] std::size_t row_count() const { return row_count_; }  // of the field

  // Rows count among the field's, as in the input that split_by_field gives. `model` is
  // [row][channel through every band][correlation], in the file's order. Any thread may call, in
  // any order, for rows that no other call has.
  void write(std::size_t first_row, std::size_t row_count, std::span<const Complex> model);
  // Throws Error unless every row of the field has been written.
  void publish();

 private:
  // Consecutive rows of the field.
  struct Scan {
    std::size_t position;  // among the field's rows
    std::size_t first_row;
    std::size_t count;
  };

  void find_scans(std::optional<int> field_id);
  void add_rows(std::size_t first_row, std::size_t count);
  void write_all_but_rows(const FitsReader& fits, const PredictedSettings& settings);
  void copy(std::uint64_t from, std::uint64_t count, std::uint64_t to) const;
  void write_file_rows(std::size_t first_row, std::size_t count,
                       std::span<const Complex> model) const;

  std::shared_ptr<const File> input_;
  RowRewriter rewriter_;
  PredictMode mode_;
  OutputFile output_;
  std::uint64_t data_offset_ = 0;
  std::vector<Scan> scans_;
  std::size_t row_count_ = 0;
  std::atomic<std::size_t> rows_written_ = 0;
};

}  // namespace uvflow
