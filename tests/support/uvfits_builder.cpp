#include "tests/support/uvfits_builder.hpp"

#include <fmt/ranges.h>
#include <zlib.h>

#include <functional>
#include <stdexcept>

#include "tests/support/raw_fits.hpp"

namespace uvflow::test {
namespace {

// How numbers are stored: value = stored × scale + zero.
struct Scaling {
  int bitpix = -32;
  double scale = 1;
  double zero = 0;

  // Integers are stepped to hold `largest`, or by 1 if it is zero. Bytes have no sign.
  static Scaling to_hold(int bitpix, double largest, double zero = 0) {
    if (bitpix < 0) return {bitpix, 1, zero};
    const double scale = largest > 0 ? largest / (std::ldexp(1, std::min(bitpix, 48) - 1) - 2) : 1;
    return {bitpix, scale, bitpix == 8 ? zero - 128 * scale : zero};
  }

  [[nodiscard]] double blank() const { return bitpix == 8 ? 0 : -std::ldexp(1, bitpix - 1); }
  [[nodiscard]] double store(double value) const {
    const double stored = (value - zero) / scale;
    if (bitpix > 0) return std::isnan(value) ? blank() : std::round(stored);
    return bitpix == -32 ? static_cast<float>(stored) : stored;
  }
};

struct StoredParameter {
  std::string name;
  Scaling scaling;
  std::vector<double> stored;  // one a row
};

double largest_of(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

class ParameterList {
 public:
  using Getter = std::function<double(const UvRow&)>;

  explicit ParameterList(const UvfitsBuilder& file)
      : rows_(file.rows),
        in_table_(file.form != UvForm::groups),
        bitpix_(in_table_ ? -32 : file.bitpix) {}

  // Each further term holds what rounding took from those before it.
  void add_real(const std::string& name, const Getter& get, int terms, double float_scale = 1,
                double zero = 0) {
    std::vector<double> rest = values_of(get);
    for (int term = 0; term < (in_table_ ? std::min(terms, 1) : terms); ++term) {
      Scaling scaling = Scaling::to_hold(bitpix_, largest_of(rest));
      if (bitpix_ < 0) scaling.scale = float_scale;
      StoredParameter& parameter = add(name, scaling, rest);
      for (std::size_t row = 0; row < rest.size(); ++row) {
        rest[row] -= parameter.stored[row] * scaling.scale + scaling.zero;
      }
      if (term == 0) parameter.scaling.zero += zero;
    }
  }

  void add_id(const std::string& name, const Getter& get) {
    add(name, Scaling::to_hold(bitpix_, 0), values_of(get));
  }

  std::vector<StoredParameter> all;

 private:
  [[nodiscard]] std::vector<double> values_of(const Getter& get) const {
    std::vector<double> values(rows_.size());
    std::transform(rows_.begin(), rows_.end(), values.begin(), get);
    return values;
  }

  StoredParameter& add(const std::string& name, Scaling scaling, std::vector<double> values) {
    for (double& value : values) value = scaling.store(value);
    return all.emplace_back(StoredParameter{name, scaling, std::move(values)});
  }

  const std::vector<UvRow>& rows_;
  bool in_table_;
  int bitpix_;
};

std::vector<StoredParameter> parameters_of(const UvfitsBuilder& file) {
  ParameterList list(file);
  const double scale = file.uvw_in_wavelengths ? 1 / file.frequency_hz : 1;
  list.add_real("UU" + file.uvw_suffix, &UvRow::u_s, file.uvw_terms, scale);
  list.add_real("VV" + file.uvw_suffix, &UvRow::v_s, file.uvw_terms, scale);
  list.add_real("WW" + file.uvw_suffix, &UvRow::w_s, file.uvw_terms, scale);
  list.add_real("DATE", &UvRow::days, file.date_terms, 1, UvfitsBuilder::reference_jd);
  if (file.antennas == UvAntennas::separate) {
    list.add_id("ANTENNA1", &UvRow::antenna1);
    list.add_id("ANTENNA2", &UvRow::antenna2);
    list.add_id("SUBARRAY", &UvRow::subarray);
  } else if (file.antennas != UvAntennas::none) {
    list.add_id("BASELINE", [&](const UvRow& row) {
      return file.antennas == UvAntennas::baseline
                 ? 256 * row.antenna1 + row.antenna2 + 0.01 * (row.subarray - 1)
                 : 2048 * row.antenna1 + row.antenna2 + 65536;
    });
  }
  if (!file.sources.empty()) list.add_id("SOURCE", &UvRow::source);
  if (file.setups.size() > 1) list.add_id("FREQSEL", &UvRow::setup);
  return list.all;
}

struct AxisCards {
  int length = 1;
  double value = 1;
  double step = 1;
};

AxisCards axis_named(const UvfitsBuilder& file, const std::string& name) {
  const std::vector<int>& codes = file.correlations;
  if (name == "COMPLEX") return {file.weights && file.form != UvForm::compressed_table ? 3 : 2};
  if (name == "STOKES") {
    return {static_cast<int>(codes.size()), static_cast<double>(codes[0]),
            codes.size() > 1 ? codes[1] - codes[0] : 1.0};
  }
  if (name == "FREQ") return {file.channel_count, file.frequency_hz, file.channel_width_hz};
  if (name == "IF") return {file.band_count};
  if (!file.sources.empty()) return {1, 0};
  return {1, name == "RA" ? file.ra_deg : file.dec_deg};
}

// A row's real parts, imaginary parts and weights, in the order of the axes.
std::vector<double> array_of(const UvfitsBuilder& file, const UvRow& row) {
  const std::size_t pols = file.correlations.size();
  const std::map<std::string, std::size_t> strides{
      {"COMPLEX", 1}, {"STOKES", 3}, {"FREQ", 3 * pols}, {"IF", 3 * pols * file.channel_count}};
  std::vector<std::size_t> order{0};
  for (const std::string& name : file.axes) {
    const std::size_t inner = order.size();
    for (int step = 1; step < axis_named(file, name).length; ++step) {
      for (std::size_t i = 0; i < inner; ++i) order.push_back(order[i] + step * strides.at(name));
    }
  }
  std::vector<double> values;
  for (const std::size_t index : order) {
    const UvSample& sample = row.samples.at(index / 3);
    values.push_back(
        std::array{sample.value.real(), sample.value.imag(), sample.weight}[index % 3]);
  }
  return values;
}

// `key` spells the card for an axis, counted from 0, and one of type, value, step and pixel.
void describe_rows(const UvfitsBuilder& file, RawHeader& header,
                   const std::function<std::string(std::size_t, int)>& key) {
  for (std::size_t index = 0; index < file.axes.size(); ++index) {
    const AxisCards axis = axis_named(file, file.axes[index]);
    header.text(key(index, 0), file.axes[index]);
    header.number(key(index, 1), axis.value);
    header.number(key(index, 2), axis.step);
    header.number(key(index, 3), 1);
  }
  header.text("OBJECT", file.sources.empty() ? "TARGET" : "MULTI");
  header.text("DATE-OBS", "2023-02-25");
  header.number("EPOCH", 2000);
  for (const auto& [card, value] : file.cards) header.set(card, value);
}

RawHeader primary_header(int bitpix, const std::vector<int>& lengths) {
  RawHeader header;
  header.set("SIMPLE", "T");
  header.number("BITPIX", bitpix);
  header.number("NAXIS", static_cast<double>(lengths.size()));
  for (std::size_t n = 0; n < lengths.size(); ++n) {
    header.number(fmt::format("NAXIS{}", n + 1), lengths[n]);
  }
  header.set("EXTEND", "T");
  return header;
}

std::vector<int> lengths_of(const UvfitsBuilder& file) {
  std::vector<int> lengths;
  for (const std::string& name : file.axes) lengths.push_back(axis_named(file, name).length);
  return lengths;
}

std::string groups_of(const UvfitsBuilder& file) {
  const std::vector<StoredParameter> parameters = parameters_of(file);
  double largest = 0;
  for (const UvRow& row : file.rows) largest = std::max(largest, largest_of(array_of(file, row)));
  const Scaling scaling = Scaling::to_hold(file.bitpix, largest);

  std::vector<int> lengths = lengths_of(file);
  lengths.insert(lengths.begin(), 0);
  RawHeader header = primary_header(file.bitpix, lengths);
  header.set("GROUPS", "T");
  header.number("PCOUNT", static_cast<double>(parameters.size()));
  header.number("GCOUNT", static_cast<double>(file.rows.size()));
  header.number("BSCALE", scaling.scale);
  header.number("BZERO", scaling.zero);
  if (file.bitpix > 0) header.set("BLANK", fmt::format("{:.0f}", scaling.blank()));
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    header.text(fmt::format("PTYPE{}", n + 1), parameters[n].name);
    header.number(fmt::format("PSCAL{}", n + 1), parameters[n].scaling.scale);
    header.number(fmt::format("PZERO{}", n + 1), parameters[n].scaling.zero);
  }
  describe_rows(file, header, [](std::size_t axis, int card) {
    return fmt::format("{}{}", std::array{"CTYPE", "CRVAL", "CDELT", "CRPIX"}[card], axis + 2);
  });

  std::string data;
  for (std::size_t row = 0; row < file.rows.size(); ++row) {
    for (const auto& parameter : parameters) data += stored_as(file.bitpix, parameter.stored[row]);
    for (const double value : array_of(file, file.rows[row])) {
      data += stored_as(file.bitpix, scaling.store(value));
    }
  }
  return header.bytes() + padded_to_block(data);
}

void add_compressed_cells(const UvfitsBuilder& file, UvRow row, RawTable& table) {
  double weight = 0;
  for (UvSample& sample : row.samples) {
    if (!(sample.weight > 0)) sample.value = {NAN, NAN};
    weight = std::max(weight, sample.weight);
  }
  std::vector<double> values = array_of(file, row);
  const double scale = Scaling::to_hold(16, largest_of(values)).scale;
  for (double& value : values) value = std::isnan(value) ? -32767 : value / scale;
  table.numbers("WEIGHT", -32, {weight});
  table.numbers("SCALE", -32, {scale});
  table.numbers("VISIBILITIES", 16, values);
}

std::string row_table_of(const UvfitsBuilder& file) {
  const std::vector<StoredParameter> parameters = parameters_of(file);
  const bool compressed = file.form == UvForm::compressed_table;
  RawTable table(file.table_kind, "AIPS UV");
  for (std::size_t row = 0; row < file.rows.size(); ++row) {
    for (const auto& parameter : parameters) {
      table.numbers(parameter.name, -32, {parameter.stored[row]});
    }
    if (compressed) add_compressed_cells(file, file.rows[row], table);
    if (!compressed) table.numbers("VISIBILITIES", -32, array_of(file, file.rows[row]));
    table.end_row();
  }
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    table.header.number(fmt::format("TSCAL{}", n + 1), parameters[n].scaling.scale);
    table.header.number(fmt::format("TZERO{}", n + 1), parameters[n].scaling.zero);
  }
  const std::size_t column = parameters.size() + (compressed ? 3 : 1);
  table.header.text(fmt::format("TDIM{}", column),
                    fmt::format("({})", fmt::join(lengths_of(file), ",")));
  describe_rows(file, table.header, [&](std::size_t axis, int card) {
    return fmt::format("{}{}{}", axis + 1, std::array{"CTYP", "CRVL", "CDLT", "CRPX"}[card],
                       column);
  });
  return table.bytes();
}

}  // namespace

std::string UvfitsBuilder::bytes() const {
  if (form == UvForm::groups) return groups_of(*this) + table_bytes();
  return primary_header(8, {777777701, 0}).bytes() + table_bytes() + row_table_of(*this);
}

void UvfitsBuilder::save(const std::filesystem::path& path) const {
  const std::string content = bytes();
  gzFile file = gzopen(path.c_str(), gzip ? "wb" : "wbT");
  const bool written = gzfwrite(content.data(), content.size(), 1, file) == 1;
  if (gzclose(file) != Z_OK || !written) throw std::runtime_error("cannot save " + path.string());
}

}  // namespace uvflow::test
