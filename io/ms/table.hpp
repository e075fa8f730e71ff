// A casacore table, read-only. Nothing here needs casacore's headers or libraries: they take
// several milliseconds to load, so they stay in a module until a MeasurementSet is opened.
// The module is C++17, as casacore requires, and so this header must be too.
#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace uvflow::ms {

struct RowRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Of a cell, fastest axis first. It is empty for a scalar, and for a cell that was never filled.
using Shape = std::vector<std::size_t>;

// Booleans are read as bytes.
using Cells = std::variant<std::uint8_t*, std::int32_t*, float*, double*, std::complex<float>*>;

// Any thread may call; one lock serialises them all. Failures throw Error.
class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] virtual std::size_t row_count() const = 0;
  [[nodiscard]] virtual bool has_column(const std::string& column) const = 0;
  [[nodiscard]] virtual std::vector<std::string> complex_columns() const = 0;
  // Null, or empty, if there is none.
  [[nodiscard]] virtual std::unique_ptr<Table> subtable(const std::string& name) const = 0;
  [[nodiscard]] virtual std::string keyword(const std::string& name) const = 0;
  [[nodiscard]] virtual std::string unit(const std::string& column) const = 0;
  [[nodiscard]] virtual std::string text(const std::string& column, std::size_t row) const = 0;
  // The frame of a measure: its name or, where the table gives no names, its number.
  [[nodiscard]] virtual std::string frame(const std::string& column, std::size_t row) const = 0;

  [[nodiscard]] virtual Shape shape(const std::string& column, std::size_t row) const = 0;
  // How many of the rows, from the first on, have cells of the first's shape.
  [[nodiscard]] virtual std::size_t count_alike(const std::string& column, RowRange rows) const = 0;
  // Throws Error unless every cell has this shape.
  virtual void read_into(const std::string& column, RowRange rows, const Shape& shape,
                         Cells cells) const = 0;

  template <typename T>
  [[nodiscard]] std::vector<T> read(const std::string& column, RowRange rows,
                                    const Shape& shape = {}) const {
    std::size_t count = rows.count;
    for (const std::size_t length : shape) count *= length;
    std::vector<T> values(count);
    if (count > 0) read_into(column, rows, shape, values.data());
    return values;
  }

  // A cell of any shape.
  template <typename T>
  [[nodiscard]] std::vector<T> array(const std::string& column, std::size_t row) const {
    const Shape found = shape(column, row);
    return found.empty() ? std::vector<T>{} : read<T>(column, {row, 1}, found);
  }

  [[nodiscard]] int integer(const std::string& column, std::size_t row) const {
    return read<std::int32_t>(column, {row, 1}).front();
  }
};

// Loads the module on first use. Throws Error if this build has none, or it cannot be loaded.
std::unique_ptr<Table> open_table(const std::filesystem::path& path);

// The module's one symbol. The caller owns the table.
extern "C" __attribute__((visibility("default"))) Table* uvflow_open_casacore_table(
    const char* absolute_path);

}  // namespace uvflow::ms
