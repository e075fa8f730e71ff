#include "tests/io/ms/set_builder.hpp"

#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScaColDesc.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace uvflow::test {
namespace {

namespace cc = casacore;

// A table that gains its columns as they are first filled.
class Writer {
 public:
  Writer(const std::filesystem::path& path, std::size_t row_count, bool tiled = false)
      : tiled_(tiled) {
    cc::SetupNewTable setup(path.string(), cc::TableDesc(), cc::Table::New);
    table = cc::Table(setup, row_count);
  }

  template <typename T>
  void put(const std::string& column, std::size_t row, const T& value) {
    if (!table.tableDesc().isColumn(column)) table.addColumn(cc::ScalarColumnDesc<T>(column));
    cc::ScalarColumn<T>(table, column).put(row, value);
  }

  // A vector or, if `height` is given, a matrix.
  template <typename T>
  void put(const std::string& column, std::size_t row, const std::vector<T>& values,
           std::size_t height = 0) {
    if (!table.tableDesc().isColumn(column)) {
      const cc::ArrayColumnDesc<T> description(column, height > 0 ? 2 : 1);
      tiled_&& height > 0
          ? table.addColumn(description,
                            cc::TiledShapeStMan(column + "_", cc::IPosition(3, 2, 2, 4)))
          : table.addColumn(description);
    }
    if (values.empty()) return;
    cc::Array<T> cell(height > 0 ? cc::IPosition(2, height, values.size() / height)
                                 : cc::IPosition(1, values.size()));
    std::copy(values.begin(), values.end(), cell.begin());
    cc::ArrayColumn<T>(table, column).put(row, cell);
  }

  Writer subtable(const std::string& name, std::size_t row_count) {
    Writer writer(std::filesystem::path(table.tableName().c_str()) / name, row_count);
    table.rwKeywordSet().defineTable(name, writer.table);
    return writer;
  }

  cc::Table table;

 private:
  bool tiled_;
};

void put_windows(Writer& set, const std::vector<SetWindow>& windows) {
  Writer descriptions = set.subtable("DATA_DESCRIPTION", windows.size());
  Writer spectra = set.subtable("SPECTRAL_WINDOW", windows.size());
  Writer polarisations = set.subtable("POLARIZATION", windows.size());
  for (int id = 0; id < static_cast<int>(windows.size()); ++id) {
    const SetWindow& window = windows[id];
    const int reversed = static_cast<int>(windows.size()) - 1 - id;
    descriptions.put("SPECTRAL_WINDOW_ID", id, id);
    descriptions.put("POLARIZATION_ID", id, reversed);
    spectra.put("CHAN_FREQ", id, window.frequencies_hz);
    spectra.put("CHAN_WIDTH", id, std::vector<double>(window.frequencies_hz.size(), -1e6));
    spectra.put("MEAS_FREQ_REF", id, window.frame);
    polarisations.put("CORR_TYPE", reversed, window.correlations);
  }
}

void put_fields(Writer& set, const std::vector<SetField>& fields) {
  Writer table = set.subtable("FIELD", fields.size());
  std::vector<cc::String> frames;
  std::vector<cc::uInt> codes;
  for (int id = 0; id < static_cast<int>(fields.size()); ++id) {
    table.put("NAME", id, cc::String(fields[id].name));
    table.put("PHASE_DIR", id, fields[id].direction_rad, 2);
    table.put("PhaseDir_Ref", id, 100 + id);
    frames.emplace_back(fields[id].frame);
    codes.push_back(100 + id);
  }
  cc::TableRecord measure;
  if (fields.size() == 1) {
    measure.define("Ref", frames.front());
  } else {
    measure.define("VarRefCol", "PhaseDir_Ref");
    measure.define("TabRefTypes", cc::Vector<cc::String>(frames));
    measure.define("TabRefCodes", cc::Vector<cc::uInt>(codes));
  }
  cc::TableColumn(table.table, "PHASE_DIR").rwKeywordSet().defineRecord("MEASINFO", measure);
}

}  // namespace

void SetBuilder::save(const std::filesystem::path& path) const {
  Writer set(path, rows.size(), tiled);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    SetRow row = rows[i];
    const std::size_t height = row.weights.size();
    set.put("TIME", i, row.time_s);
    set.put("UVW", i, std::vector(row.uvw_m.begin(), row.uvw_m.end()));
    set.put("ANTENNA1", i, row.antenna1);
    set.put("ANTENNA2", i, row.antenna2);
    set.put("FIELD_ID", i, row.field);
    set.put("DATA_DESC_ID", i, row.window);
    set.put("FLAG_ROW", i, row.flagged);
    set.put("FLAG", i, row.flags, height);
    set.put("WEIGHT", i, row.weights);
    set.put("WEIGHT_SPECTRUM", i, row.weight_spectrum, height);
    set.put("DATA", i, row.data, height);
    for (std::complex<float>& value : row.data) value *= 2;
    if (corrected) set.put("CORRECTED_DATA", i, row.data, height);
  }
  put_windows(set, windows);
  put_fields(set, fields);
  set.subtable("OBSERVATION", 1).put("TELESCOPE_NAME", 0, cc::String("Array"));
  Writer sources = set.subtable("SOURCE", 1);
  sources.put("SPECTRAL_WINDOW_ID", 0, -1);
  sources.put("REST_FREQUENCY", 0, std::vector{1.42e9});
}

}  // namespace uvflow::test
