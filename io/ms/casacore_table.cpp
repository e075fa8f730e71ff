// The module: all of uvflow that touches casacore.
#include <casacore/casa/OS/Path.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/DataMan/TiledStManAccessor.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>

#include "io/ms/table.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {
namespace {

namespace cc = casacore;

std::mutex casacore_mutex;  // its tables share state, even across sets

// Runs `work` alone, and turns casacore's failures into one line.
template <typename Work>
auto serialised(const std::string& subject, const Work& work) {
  const std::lock_guard lock(casacore_mutex);
  try {
    return work();
  } catch (const cc::AipsError& error) {
    std::string reason = error.getMesg();
    std::replace(reason.begin(), reason.end(), '\n', ' ');
    throw Error(fmt::format("cannot read {}: {}", subject, reason));
  }
}

// Any other kind of locking writes into the set.
cc::TableLock no_locking() { return {cc::TableLock::NoLocking}; }

// Of a list, the first; empty if absent.
std::string text_in(const cc::TableRecord& record, const std::string& name) {
  if (!record.isDefined(name)) return "";
  if (record.dataType(name) == cc::TpString) return record.asString(name);
  if (record.dataType(name) != cc::TpArrayString || record.asArrayString(name).empty()) return "";
  return *record.asArrayString(name).begin();
}

Shape shape_of(const cc::TableColumn& column, std::size_t row) {
  if (column.columnDesc().isScalar() || !column.isDefined(row)) return {};
  const cc::IPosition shape = column.shape(row);
  return shape.product() == 0 ? Shape{} : Shape(shape.begin(), shape.end());
}

std::size_t count_alike_in(const cc::TableColumn& column, RowRange rows) {
  if (column.columnDesc().isScalar() || column.columnDesc().isFixedShape()) return rows.count;
  const auto shape_at = [&](std::size_t row) {
    return column.isDefined(row) ? column.shape(row) : cc::IPosition();
  };
  const cc::IPosition first = shape_at(rows.first);
  std::size_t count = 1;
  while (count < rows.count && shape_at(rows.first + count).isEqual(first)) ++count;
  return count;
}

void require_shape(const cc::TableColumn& column, RowRange rows, const Shape& shape) {
  const bool starts_well = shape_of(column, rows.first) == shape;
  const std::size_t row = rows.first + (starts_well ? count_alike_in(column, rows) : 0);
  if (row == rows.first + rows.count) return;
  const Shape found = shape_of(column, row);
  throw Error(fmt::format("row {} of {} holds {} values, where {} were expected", row,
                          column.columnDesc().name().c_str(),
                          found.empty() ? "no" : fmt::format("{}", fmt::join(found, " x ")),
                          shape.empty() ? "1" : fmt::format("{}", fmt::join(shape, " x "))));
}

template <typename T>
void read_cells(const cc::TableColumn& column, RowRange rows, const Shape& shape, T* cells) {
  const cc::IPosition count(1, rows.count);
  const cc::Slicer range(cc::IPosition(1, rows.first), count);
  if (shape.empty()) {
    cc::Vector<T> values(count, cells, cc::SHARE);
    return cc::ScalarColumn<T>(column).getColumnRange(range, values);
  }
  cc::Array<T> values(column.shape(rows.first).concatenate(count), cells, cc::SHARE);
  cc::ArrayColumn<T>(column).getColumnRange(range, values);
}

void read_cells(const cc::TableColumn& column, RowRange rows, const Shape& shape,
                std::uint8_t* cells) {
  read_cells(column, rows, shape, reinterpret_cast<bool*>(cells));
}

// A tile may span far more rows than one read takes. Left to itself casacore keeps only the last,
// and then fetches each many times over.
void size_tile_caches(const cc::Table& table, const std::string& column) {
  constexpr std::size_t max_cache_bytes = std::size_t{256} << 20;
  if (!table.isRootTable() || table.getPartNames().size() > 1) return;
  if (!table.findDataManager(column, true)->dataManagerType().startsWith("Tiled")) return;
  cc::ROTiledStManAccessor tiles(table, column, true);
  for (unsigned cube = 0; cube < tiles.nhypercubes(); ++cube) {
    const cc::IPosition& shape = tiles.getHypercubeShape(cube);
    const cc::IPosition& tile = tiles.getTileShape(cube);
    if (shape.empty() || tiles.getBucketSize(cube) == 0) continue;
    std::size_t wanted = 2;  // layers of tiles, since threads read a little out of order
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      wanted *= (shape[axis] + tile[axis] - 1) / tile[axis];
    }
    const std::size_t most = max_cache_bytes / tiles.nhypercubes() / tiles.getBucketSize(cube);
    tiles.setHypercubeCacheSize(cube, std::max<std::size_t>(std::min(wanted, most), 1));
  }
}

class CasacoreTable final : public Table {
 public:
  // Under the lock.
  explicit CasacoreTable(const cc::Table& table) : table_(table), row_count_(table.nrow()) {}
  ~CasacoreTable() override {
    const std::lock_guard lock(casacore_mutex);
    table_.reset();
  }

  [[nodiscard]] std::size_t row_count() const override { return row_count_; }

  [[nodiscard]] bool has_column(const std::string& column) const override {
    return serialised(column, [&] { return table_->tableDesc().isColumn(column); });
  }

  [[nodiscard]] std::vector<std::string> complex_columns() const override {
    return serialised("the columns", [&] {
      std::vector<std::string> names;
      for (const cc::String& name : table_->tableDesc().columnNames()) {
        if (table_->tableDesc()[name].dataType() == cc::TpComplex) names.push_back(name);
      }
      return names;
    });
  }

  [[nodiscard]] std::unique_ptr<Table> subtable(const std::string& name) const override {
    return serialised("the " + name + " table", [&]() -> std::unique_ptr<Table> {
      if (!table_->keywordSet().isDefined(name)) return nullptr;
      return std::make_unique<CasacoreTable>(table_->keywordSet().asTable(name, no_locking()));
    });
  }

  [[nodiscard]] std::string keyword(const std::string& name) const override {
    return serialised(name, [&] { return text_in(table_->keywordSet(), name); });
  }

  [[nodiscard]] std::string unit(const std::string& column) const override {
    return serialised(column, [&] { return text_in(open(column).keywordSet(), "QuantumUnits"); });
  }

  [[nodiscard]] std::string text(const std::string& column, std::size_t row) const override {
    if (!has_column(column)) return "";
    return serialised(column, [&]() -> std::string { return open(column).asString(row); });
  }

  [[nodiscard]] std::string frame(const std::string& column, std::size_t row) const override {
    return serialised(column, [&]() -> std::string {
      const cc::TableRecord& keywords = open(column).keywordSet();
      if (!keywords.isDefined("MEASINFO")) return "";
      const cc::TableRecord& measure = keywords.asRecord("MEASINFO");
      if (!measure.isDefined("VarRefCol")) return text_in(measure, "Ref");
      const cc::TableColumn frames = open(measure.asString("VarRefCol"));
      if (frames.columnDesc().dataType() == cc::TpString) return frames.asString(row);
      const int code = frames.asInt(row);
      if (measure.isDefined("TabRefCodes")) {
        const auto codes = measure.toArrayInt("TabRefCodes").tovector();
        const auto names = measure.asArrayString("TabRefTypes").tovector();
        const std::size_t index = std::find(codes.begin(), codes.end(), code) - codes.begin();
        if (index < std::min(codes.size(), names.size())) return names[index];
      }
      return std::to_string(code);
    });
  }

  [[nodiscard]] Shape shape(const std::string& column, std::size_t row) const override {
    return serialised(column, [&] { return shape_of(open(column), row); });
  }

  [[nodiscard]] std::size_t count_alike(const std::string& column, RowRange rows) const override {
    return serialised(column, [&] { return count_alike_in(open(column), rows); });
  }

  void read_into(const std::string& column, RowRange rows, const Shape& shape,
                 Cells cells) const override {
    if (rows.first + rows.count > row_count_) throw Error(column + " was read past its last row");
    serialised(column, [&] {
      const cc::TableColumn opened = open(column);
      if (columns_read_.insert(column).second) size_tile_caches(*table_, column);
      require_shape(opened, rows, shape);
      std::visit([&](auto* first) { read_cells(opened, rows, shape, first); }, cells);
    });
  }

 private:
  [[nodiscard]] cc::TableColumn open(const std::string& column) const { return {*table_, column}; }

  std::optional<cc::Table> table_;
  std::size_t row_count_;
  mutable std::set<std::string> columns_read_;
};

}  // namespace

Table* uvflow_open_casacore_table(const char* absolute_path) {
  return serialised("the set", [&] {
    if (cc::Path(absolute_path).absoluteName() != absolute_path) {
      throw Error("casacore would expand part of the set's path as a shell does: rename it");
    }
    return new CasacoreTable(
        cc::Table(absolute_path, no_locking(), cc::Table::Old, cc::TSMOption::Cache));
  });
}

}  // namespace uvflow::ms
