// Saves FITS images in the forms that real writers use, and reads them back, through CFITSIO alone.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace uvflow::test {

// Whole numbers are saved as integers. Logical cards are read as the text T or F.
using CardValue = std::variant<double, std::string>;
using Cards = std::map<std::string, CardValue>;

struct FitsImage {
  std::vector<long> axes;      // fastest first
  std::vector<double> values;  // if empty when saved, zeros
  Cards cards;

  // Throw if there is no such card of that type.
  [[nodiscard]] double number(const std::string& key) const {
    return std::get<double>(cards.at(key));
  }
  [[nodiscard]] std::string text(const std::string& key) const {
    return std::get<std::string>(cards.at(key));
  }

  // Appends an axis, with its cards unless `type` is empty.
  FitsImage& add_axis(const std::string& type, long length, double value = 1, double pixel = 1,
                      double step = 1);
  [[nodiscard]] std::size_t size() const;
};

struct FitsForm {
  int bitpix = -32;
  double scale = 1;
  double zero = 0;
  std::optional<double> blank;  // what NaN is stored as, in integers
  bool gzip = false;
  bool extension = false;
  std::vector<long> tile;  // if given, compressed without loss in tiles of this shape
  Cards primary_cards;     // for the empty primary HDU before an extension
};

void save_fits(const std::filesystem::path& path, const FitsImage& image,
               const FitsForm& form = {});

// The primary HDU. The text of the HISTORY cards is joined under that key.
FitsImage read_fits(const std::filesystem::path& path);

// Every number in a table's column, row after row. Empty if the file has no such table.
std::vector<double> read_column(const std::filesystem::path& path, std::string table,
                                std::string column);

}  // namespace uvflow::test
