#include "io/batch/list_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t max_list_mib = 256;

void require_utf8_text(std::string_view piece) {
  if (piece.starts_with("SIMPLE  =")) throw Error("this is a FITS file, not a list: drop the @");
  if (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF")) {
    throw Error("the list is UTF-16: save it as UTF-8");
  }
  if (piece.find('\0') != std::string_view::npos) {
    throw Error("the list is binary or UTF-16: save it as UTF-8 text");
  }
}

// As a stream, so that a list may come through a pipe.
std::string read_text(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  for (std::array<char, 1 << 16> buffer{}; stream;) {
    stream.read(buffer.data(), buffer.size());
    const std::string_view piece(buffer.data(), stream.gcount());
    require_utf8_text(piece);
    text += piece;
    if (text.size() > max_list_mib << 20) {
      throw Error(fmt::format("the list is past the limit of {} MiB", max_list_mib));
    }
  }
  if (!stream.eof()) {
    throw Error(fmt::format("cannot read the list: {}", std::generic_category().message(errno)));
  }
  return text;
}

// Empty for a line that names nothing.
std::string_view name_on(std::string_view line) {
  // Lists that were joined have a byte-order mark on later lines too.
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view blanks = " \t";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  if (line.starts_with('#')) return {};
  const bool quoted =
      line.size() >= 2 && line.front() == line.back() && (line[0] == '"' || line[0] == '\'');
  return quoted ? line.substr(1, line.size() - 2) : line;
}

}  // namespace

std::vector<std::string> read_list_file(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  std::vector<std::string> names;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string_view name = name_on(std::string_view(text).substr(start, end - start));
    if (!name.empty()) names.emplace_back(name);
  }
  if (names.empty()) throw Error("the list names no inputs");
  return names;
}

}  // namespace uvflow
