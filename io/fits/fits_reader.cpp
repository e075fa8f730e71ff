#include "io/fits/fits_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "io/fits/header_scan.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

void require_fits_signature(const File& file) {
  constexpr std::string_view signature = "SIMPLE  =";
  constexpr std::uint64_t block_bytes = 2880;
  if (file.size() == 0) throw Error("the file is empty");
  std::string start(std::min<std::uint64_t>(signature.size(), file.size()), ' ');
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (start != signature) throw Error("not a FITS file");
  if (file.size() < block_bytes) throw Error("the file is truncated within its first header");
}

// CFITSIO fills memory for every column that a table claims before it looks for them, and past a
// bad size it carries on with the number of columns uninitialised.
void require_table_sizes(const HeaderScan& header) {
  constexpr std::size_t most_digits = 18;
  constexpr int most_columns = 999;  // that the standard allows
  if (header.text("XTENSION").find("TABLE") == std::string::npos) return;
  std::size_t card = 0;
  for (const std::string key :
       {"BITPIX", "NAXIS", "NAXIS1", "NAXIS2", "PCOUNT", "GCOUNT", "TFIELDS"}) {
    const std::string size = header.key_at(++card) == key ? header.text(key) : "";
    const bool is_count =
        !size.empty() && size.size() <= most_digits &&
        size.find_first_not_of("0123456789", size[0] == '+' ? 1 : 0) == std::string::npos;
    if (!is_count || (key == "TFIELDS" && header.number_or(0, key) > most_columns)) {
      throw Error(fmt::format("a table's header is damaged: {} = {}", key, size));
    }
  }
}

// CFITSIO acts on a header as it arrives there, so the checks come first.
void check_header_at(const File& file, std::uint64_t offset) {
  const std::optional<HeaderScan> header = HeaderScan::at(file, offset);
  if (!header) {
    std::string start(std::min<std::uint64_t>(file.size() - offset, 8), ' ');
    file.read(offset, std::as_writable_bytes(std::span(start)));
    if (start == "XTENSION") throw Error("the file is truncated within a header");
    return;
  }
  header->require_sound_tiling();
  if (offset > 0) require_table_sizes(*header);
}

}  // namespace

void check_fits(int status, std::string_view action) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> reason{};
  fits_get_errstatus(status, reason.data());
  fits_clear_errmsg();
  const bool truncated = status == END_OF_FILE || status == READ_ERROR || status == NO_END;
  throw Error(fmt::format("cannot {}: {}", action,
                          truncated ? "the file is truncated" : std::string_view(reason.data())));
}

NumberType number_type_of(int bitpix) {
  switch (bitpix) {
    case BYTE_IMG: return NumberType::uint8;
    case SHORT_IMG: return NumberType::int16;
    case LONG_IMG: return NumberType::int32;
    case LONGLONG_IMG: return NumberType::int64;
    case FLOAT_IMG: return NumberType::float32;
    case DOUBLE_IMG: return NumberType::float64;
    default: throw Error(fmt::format("BITPIX = {} is not a FITS data type", bitpix));
  }
}

void FitsReader::Closer::operator()(fitsfile* handle) const {
  int status = 0;
  fits_close_file(handle, &status);
}

FitsReader::FitsReader(std::shared_ptr<const File> file) : file_(std::move(file)) {
  require_fits_signature(*file_);
  check_header_at(*file_, 0);
  // CFITSIO interprets file names, so it never sees the user's.
  const std::string name = fmt::format("/dev/fd/{}", file_->descriptor());
  fitsfile* handle = nullptr;
  int status = 0;
  fits_open_diskfile(&handle, name.c_str(), READONLY, &status);
  check_fits(status, "read the FITS header");
  handle_.reset(handle);
}

bool FitsReader::move_to(int hdu) {
  for (; checked_hdus_ < hdu; ++checked_hdus_) {
    move_to_checked(checked_hdus_);
    LONGLONG start = 0, end = 0;
    int status = 0;
    fits_get_hduaddrll(handle(), &start, nullptr, &end, &status);
    check_fits(status, "locate the data");
    if (end <= start || static_cast<std::uint64_t>(end) >= file_->size()) return false;
    limit_hdus(checked_hdus_ + 1);
    check_header_at(*file_, end);
    if (!move_to_checked(checked_hdus_ + 1)) return false;
  }
  return move_to_checked(hdu);
}

bool FitsReader::move_to_checked(int hdu) {
  int status = 0;
  fits_movabs_hdu(handle(), hdu, nullptr, &status);
  // The standard lets anything that does not begin an extension follow the last HDU.
  if (status == END_OF_FILE || status == UNKNOWN_REC || status == NO_XTENSION) return false;
  check_fits(status, fmt::format("read the header of HDU {}", hdu));
  return true;
}

std::optional<std::string> FitsReader::text(const std::string& key) const {
  char* value = nullptr;
  int status = 0;
  fits_read_key_longstr(handle(), key.c_str(), &value, nullptr, &status);
  const std::unique_ptr<char, decltype(&free)> owner(value, free);
  if (status == KEY_NO_EXIST || status == VALUE_UNDEFINED) return std::nullopt;
  check_fits(status, fmt::format("read the {} card", key));
  std::string result = value;
  result.erase(result.find_last_not_of(' ') + 1);
  result.erase(0, result.find_first_not_of(' '));
  if (result.empty()) return std::nullopt;
  return result;
}

std::optional<double> FitsReader::number(const std::string& key) const {
  const std::optional<std::string> written = text(key);
  if (!written) return std::nullopt;
  std::string digits = written->substr(written->starts_with('+') ? 1 : 0);
  std::replace_if(
      digits.begin(), digits.end(), [](char c) { return c == 'D' || c == 'd'; }, 'E');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value)) {
    throw Error(fmt::format("{} = '{}' is not a number", key, *written));
  }
  return value;
}

std::optional<std::int64_t> FitsReader::integer(const std::string& key) const {
  if (!text(key)) return std::nullopt;
  LONGLONG value = 0;
  int status = 0;
  fits_read_key(handle(), TLONGLONG, key.c_str(), &value, nullptr, &status);
  check_fits(status, fmt::format("read the {} card", key));
  return value;
}

std::string FitsReader::keyword(const std::string& key) const {
  std::string value = text(key).value_or("");
  for (char& letter : value) letter = std::toupper(static_cast<unsigned char>(letter));
  return value;
}

std::uint64_t FitsReader::checked_data_offset() const {
  // In floating point, so that absurd lengths cannot overflow into a plausible size.
  const std::int64_t axes = integer("NAXIS").value_or(0);
  double values = axes > 0 ? 1 : 0;
  for (std::int64_t axis = 1; axis <= axes; ++axis) {
    const double length = number(fmt::format("NAXIS{}", axis)).value_or(0);
    const bool marks_groups = axis == 1 && length == 0 && axes > 1 && keyword("GROUPS") == "T";
    if (!marks_groups) values *= length;
  }
  const double claimed = std::abs(number("BITPIX").value_or(8)) / 8 * number("GCOUNT").value_or(1) *
                         (number("PCOUNT").value_or(0) + values);
  LONGLONG header_start = 0;
  LONGLONG data_start = 0;
  LONGLONG data_end = 0;
  int status = 0;
  fits_get_hduaddrll(handle(), &header_start, &data_start, &data_end, &status);
  check_fits(status, "locate the data");
  const double held = static_cast<double>(file_->size()) - static_cast<double>(data_start);
  if (claimed > held) {
    throw Error(fmt::format(
        "the file is truncated: its header claims {:.0f} bytes of data, but it holds {:.0f}",
        claimed, std::max(held, 0.0)));
  }
  return data_start;
}

}  // namespace uvflow
