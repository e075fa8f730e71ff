#include "io/uvfits/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "kernels/error.hpp"

namespace uvflow::uvfits {
namespace {

// Throws if the current HDU's data are cut short, and returns where the next HDU would start.
std::uint64_t checked_end(const FitsReader& fits) {
  static_cast<void>(fits.checked_data_offset());
  LONGLONG end = 0;
  int status = 0;
  fits_get_hduaddrll(fits.handle(), nullptr, nullptr, &end, &status);
  check_fits(status, "locate the data");
  return end;
}

bool starts_extension(const File& file, std::uint64_t offset) {
  constexpr std::string_view signature = "XTENSION";
  if (offset >= file.size()) return false;
  std::string start(std::min<std::uint64_t>(signature.size(), file.size() - offset), ' ');
  file.read(offset, std::as_writable_bytes(std::span(start)));
  return signature.starts_with(start);
}

}  // namespace

Extensions::Extensions(FitsReader& fits) {
  for (int hdu = 2; starts_extension(*fits.file(), checked_end(fits)); ++hdu) {
    if (!fits.move_to(hdu)) {
      throw Error(fmt::format("the file is truncated or damaged in the header of HDU {}", hdu));
    }
    all_.push_back({fits.keyword("EXTNAME"), fits.integer("EXTVER").value_or(1), hdu});
  }
  std::stable_sort(all_.begin(), all_.end(),
                   [](const Extension& a, const Extension& b) { return a.version < b.version; });
}

std::vector<Extension> Extensions::named(std::string_view name) const {
  std::vector<Extension> found;
  std::copy_if(all_.begin(), all_.end(), std::back_inserter(found),
               [&](const Extension& extension) { return extension.name == name; });
  return found;
}

int Column::whole(std::size_t row, std::size_t element) const {
  const double value = at(row, element);
  return std::isnan(value) ? 0 : static_cast<int>(std::clamp<double>(value, INT_MIN, INT_MAX));
}

Table::Table(FitsReader& fits, const Extension& extension) : fits_(fits), name_(extension.name) {
  fits.move_to(extension.hdu);
  int type = 0, column_count = 0, status = 0;
  fits_get_hdu_type(fits.handle(), &type, &status);
  if (type != BINARY_TBL) throw Error(fmt::format("{} is not a binary table", name_));
  LONGLONG rows = 0;
  fits_get_num_rowsll(fits.handle(), &rows, &status);
  fits_get_num_cols(fits.handle(), &column_count, &status);
  check_fits(status, fmt::format("read the {} table", name_));
  row_count_ = rows;
  for (int number = 1; number <= column_count; ++number) {
    columns_.push_back(fits.keyword(fmt::format("TTYPE{}", number)));
  }
}

std::optional<int> Table::find(std::string_view column) const {
  const auto found = std::find(columns_.begin(), columns_.end(), column);
  if (found == columns_.end()) return std::nullopt;
  return static_cast<int>(found - columns_.begin()) + 1;
}

int Table::require(std::string_view column) const {
  if (const auto number = find(column)) return *number;
  throw Error(fmt::format("the {} table has no {} column", name_, column));
}

Column Table::numbers(std::string_view column, std::size_t min_width) const {
  const int number = require(column);
  int type = 0, status = 0;
  LONGLONG width = 0;
  fits_get_coltypell(fits_.handle(), number, &type, &width, nullptr, &status);
  check(status, column);
  const bool is_real = type > 0 && type != TSTRING && type != TCOMPLEX && type != TDBLCOMPLEX;
  if (!is_real || width < static_cast<LONGLONG>(min_width)) {
    throw Error(fmt::format("the {} table's {} column does not hold {} number(s) a row", name_,
                            column, min_width));
  }
  if (row_count_ == 0) return {};
  Column result{static_cast<std::size_t>(width), std::vector<double>(row_count_ * width)};
  if (type == TBIT || type == TLOGICAL) {
    std::vector<char> bits(width);
    for (std::size_t row = 0; row < row_count_; ++row) {
      char undefined = 0;
      fits_read_col(fits_.handle(), type, number, row + 1, 1, width, &undefined, bits.data(),
                    nullptr, &status);
      std::copy(bits.begin(), bits.end(), &result.values[row * width]);
    }
  } else {
    fits_read_col(fits_.handle(), TDOUBLE, number, 1, 1, result.values.size(), nullptr,
                  result.values.data(), nullptr, &status);
  }
  check(status, column);
  return result;
}

Column Table::numbers_or(double fallback, std::string_view column, std::size_t min_width) const {
  if (find(column)) return numbers(column, min_width);
  return {min_width, std::vector<double>(row_count_ * min_width, fallback)};
}

std::vector<int> Table::ids(std::string_view column) const {
  const Column written = numbers(column);
  std::vector<int> ids;
  std::set<int> seen;
  for (std::size_t row = 0; row < row_count_; ++row) {
    ids.push_back(written.whole(row));
    if (!seen.insert(ids.back()).second) {
      throw Error(fmt::format("the {} table has two rows with {} {}", name_, column, ids.back()));
    }
  }
  return ids;
}

std::string Table::text(std::string_view column, std::size_t row) const {
  const auto number = find(column);
  if (!number) return "";
  int type = 0, status = 0;
  LONGLONG length = 0;
  fits_get_coltypell(fits_.handle(), *number, &type, &length, nullptr, &status);
  if (type != TSTRING) return "";
  constexpr LONGLONG max_length = 256;
  std::vector<unsigned char> bytes(std::min(length, max_length));
  fits_read_col(fits_.handle(), TBYTE, *number, row + 1, 1, bytes.size(), nullptr, bytes.data(),
                nullptr, &status);
  check(status, column);
  std::string result(bytes.begin(), std::find(bytes.begin(), bytes.end(), 0));
  result.erase(result.find_last_not_of(' ') + 1);
  return result;
}

void Table::limit_rows(std::size_t max_rows) const {
  if (row_count_ <= max_rows) return;
  throw Error(
      fmt::format("the {} table has {} rows, and the limit is {}", name_, row_count_, max_rows));
}

void Table::check(int status, std::string_view column) const {
  check_fits(status, fmt::format("read the {} table's {} column", name_, column));
}

}  // namespace uvflow::uvfits
