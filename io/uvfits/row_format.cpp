#include "io/uvfits/row_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

constexpr int max_axes = 16;
constexpr std::int64_t max_parameters = 999;  // the last PTYPEn that fits a card

std::string indexed(std::string_view key, std::int64_t number) {
  return fmt::format("{}{}", key, number);
}

std::string without_suffix(const std::string& name) { return name.substr(0, name.find('-')); }

NamedField name_field(std::string written, const Field& field) {
  // Astropy tells repeated names apart by underscores, and some of its users save them so.
  written.erase(0, written.find_first_not_of('_'));
  const std::string name = without_suffix(written);
  return {name, written.substr(name.size()), field};
}

Encoding read_encoding(const FitsReader& fits, NumberType type, const std::string& scale_key,
                       const std::string& zero_key) {
  return {.type = type,
          .order = ByteOrder::big_endian,
          .scale = fits.number(scale_key).value_or(1),
          .zero = fits.number(zero_key).value_or(0)};
}

void read_blank(const FitsReader& fits, const std::string& key, Encoding& encoding) {
  // Writers put all sorts in this card when the data are floats, and it then means nothing.
  if (encoding.type == NumberType::float32 || encoding.type == NumberType::float64) return;
  const std::optional<std::int64_t> blank = fits.integer(key);
  encoding.has_blank = blank.has_value();
  encoding.blank = blank.value_or(0);
}

// The cards of one axis, whose spelling differs between groups and tables.
struct AxisKeys {
  std::string type, value, pixel, step, rotation;
};

// Returns the size of the array in bytes, which the file's size is known to bound.
std::size_t read_axes(const FitsReader& fits, std::span<const LONGLONG> lengths,
                      const std::function<AxisKeys(int)>& keys_of, RowFormat& format) {
  if (std::any_of(lengths.begin(), lengths.end(), [](LONGLONG length) { return length < 1; })) {
    throw Error("the rows hold no visibilities: an axis has length zero");
  }
  std::size_t stride_bytes = size_of(format.array.encoding.type);
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const AxisKeys keys = keys_of(static_cast<int>(index));
    format.axes.push_back({.name = without_suffix(fits.keyword(keys.type)),
                           .length = static_cast<std::size_t>(lengths[index]),
                           .stride_bytes = stride_bytes,
                           .reference_value = fits.number(keys.value).value_or(0),
                           .reference_pixel = fits.number(keys.pixel).value_or(1),
                           .step = fits.number(keys.step),
                           .rotation_deg = fits.number(keys.rotation).value_or(0)});
    stride_bytes *= lengths[index];
  }
  return stride_bytes;
}

RowFormat locate_rows(const FitsReader& fits, std::int64_t row_count) {
  if (row_count < 1) throw Error("the file has no rows of visibilities");
  return {.data_offset = fits.checked_data_offset(),
          .row_count = static_cast<std::size_t>(row_count)};
}

void limit_axes(std::int64_t count) {
  if (count <= max_axes) return;
  throw Error(fmt::format("the rows have {} axes, and the limit is {}", count, max_axes));
}

std::optional<NumberType> column_type(int code) {
  switch (code) {
    case TBYTE: return NumberType::uint8;
    case TSHORT: return NumberType::int16;
    case TLONG: return NumberType::int32;
    case TLONGLONG: return NumberType::int64;
    case TFLOAT: return NumberType::float32;
    case TDOUBLE: return NumberType::float64;
    default: return std::nullopt;
  }
}

// Empty unless the column holds real numbers.
std::optional<Field> column_field(const FitsReader& fits, int number) {
  // No CFITSIO function gives a binary column's offset, but its public structure does.
  const tcolumn& column = fits.handle()->Fptr->tableptr[number - 1];
  const std::optional<NumberType> type = column_type(column.tdatatype);
  if (!type || column.trepeat < 1) return std::nullopt;
  return Field{
      .offset_bytes = static_cast<std::size_t>(column.tbcol),
      .encoding = read_encoding(fits, *type, indexed("TSCAL", number), indexed("TZERO", number))};
}

std::vector<LONGLONG> column_shape(const FitsReader& fits, int number) {
  std::array<LONGLONG, FLEN_VALUE> lengths{};  // more than a TDIM card can list
  int count = 0, status = 0;
  fits_read_tdimll(fits.handle(), number, lengths.size(), &count, lengths.data(), &status);
  check_fits(status, "read the shape of the VISIBILITIES column");
  limit_axes(count);
  return {lengths.begin(), lengths.begin() + count};
}

}  // namespace

bool RowFormat::has(std::string_view parameter) const {
  return std::any_of(parameters.begin(), parameters.end(),
                     [&](const NamedField& named) { return named.name == parameter; });
}

RowFormat describe_groups(const FitsReader& fits) {
  RowFormat format = locate_rows(fits, fits.integer("GCOUNT").value_or(0));
  const std::int64_t axis_count = fits.integer("NAXIS").value_or(0) - 1;
  const std::int64_t parameter_count = fits.integer("PCOUNT").value_or(0);
  if (axis_count < 1 || fits.integer("NAXIS1") != 0 || parameter_count < 0 ||
      parameter_count > max_parameters) {
    throw Error("GROUPS is true, but NAXIS, NAXIS1 and PCOUNT do not describe random groups");
  }
  limit_axes(axis_count);

  const NumberType type = number_type_of(static_cast<int>(fits.integer("BITPIX").value_or(0)));
  for (std::int64_t n = 1; n <= parameter_count; ++n) {
    const Field field{
        .offset_bytes = (n - 1) * size_of(type),
        .encoding = read_encoding(fits, type, indexed("PSCAL", n), indexed("PZERO", n))};
    format.parameters.push_back(name_field(fits.keyword(indexed("PTYPE", n)), field));
  }
  format.array = {.offset_bytes = parameter_count * size_of(type),
                  .encoding = read_encoding(fits, type, "BSCALE", "BZERO")};
  read_blank(fits, "BLANK", format.array.encoding);

  std::vector<LONGLONG> lengths(axis_count);
  for (int index = 0; index < axis_count; ++index) {
    lengths[index] = fits.integer(indexed("NAXIS", index + 2)).value_or(0);
  }
  const auto keys_of = [](int index) {
    const auto key = [&](std::string_view root) { return indexed(root, index + 2); };
    return AxisKeys{key("CTYPE"), key("CRVAL"), key("CRPIX"), key("CDELT"), key("CROTA")};
  };
  format.row_bytes = format.array.offset_bytes + read_axes(fits, lengths, keys_of, format);
  return format;
}

RowFormat describe_table(const Table& table) {
  const FitsReader& fits = table.fits();
  RowFormat format = locate_rows(fits, static_cast<std::int64_t>(table.row_count()));
  format.row_bytes = fits.integer("NAXIS1").value_or(0);

  const int array_column = table.require("VISIBILITIES");
  const std::int64_t column_count = fits.integer("TFIELDS").value_or(0);
  for (int n = 1; n <= column_count; ++n) {
    if (const auto field = column_field(fits, n); field && n != array_column) {
      format.parameters.push_back(name_field(fits.keyword(indexed("TTYPE", n)), *field));
    }
  }
  const std::optional<Field> array = column_field(fits, array_column);
  if (!array) throw Error("the VISIBILITIES column does not hold real numbers");
  format.array = *array;
  read_blank(fits, indexed("TNULL", array_column), format.array.encoding);

  const auto keys_of = [&](int index) {
    const auto key = [&](std::string_view root) {
      return fmt::format("{}{}{}", index + 1, root, array_column);
    };
    return AxisKeys{key("CTYP"), key("CRVL"), key("CRPX"), key("CDLT"), key("CROT")};
  };
  const std::vector<LONGLONG> lengths = column_shape(fits, array_column);
  // In floating point, so that absurd lengths cannot overflow into a shape that fits.
  double bytes = static_cast<double>(size_of(array->encoding.type));
  for (const LONGLONG length : lengths) bytes *= static_cast<double>(length);
  if (bytes > static_cast<double>(format.row_bytes - array->offset_bytes)) {
    throw Error("the shape of the VISIBILITIES column is larger than a row");
  }
  read_axes(fits, lengths, keys_of, format);
  return format;
}

}  // namespace uvflow::uvfits
