// A file's extensions, and the columns of its tables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"

namespace uvflow::uvfits {

struct Extension {
  std::string name;
  std::int64_t version = 1;
  int hdu = 0;
};

class Extensions {
 public:
  // Throws Error if the file ends within an HDU, since a lost table could change the image.
  explicit Extensions(FitsReader& fits);

  // From the lowest version to the highest.
  [[nodiscard]] std::vector<Extension> named(std::string_view name) const;

 private:
  std::vector<Extension> all_;
};

// A numeric column: `width` values a row.
struct Column {
  std::size_t width = 0;
  std::vector<double> values;

  [[nodiscard]] double at(std::size_t row, std::size_t element = 0) const {
    return values.at(row * width + element);
  }
  // Clamped to int's range; zero for NaN.
  [[nodiscard]] int whole(std::size_t row, std::size_t element = 0) const;
};

// Makes its HDU current, and is valid while that stays so.
class Table {
 public:
  Table(FitsReader& fits, const Extension& extension);

  [[nodiscard]] const FitsReader& fits() const { return fits_; }
  [[nodiscard]] std::size_t row_count() const { return row_count_; }

  // A column's number, counting from 1. The second form throws Error if there is none.
  [[nodiscard]] std::optional<int> find(std::string_view column) const;
  [[nodiscard]] int require(std::string_view column) const;

  // Throws Error unless the column has at least `min_width` values a row. Bits are 0 or 1.
  [[nodiscard]] Column numbers(std::string_view column, std::size_t min_width = 1) const;
  // The same, but a column that is absent reads as `fallback`.
  [[nodiscard]] Column numbers_or(double fallback, std::string_view column,
                                  std::size_t min_width = 1) const;
  // A column that identifies rows. Throws Error if a value repeats.
  [[nodiscard]] std::vector<int> ids(std::string_view column) const;
  // Empty if the column is absent.
  [[nodiscard]] std::string text(std::string_view column, std::size_t row) const;

  // Throws Error if there are more rows; call it before reading columns.
  void limit_rows(std::size_t max_rows) const;

 private:
  void check(int status, std::string_view column) const;

  FitsReader& fits_;
  std::string name_;
  std::size_t row_count_ = 0;
  std::vector<std::string> columns_;
};

}  // namespace uvflow::uvfits
