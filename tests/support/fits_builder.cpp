#include "tests/support/fits_builder.hpp"

#include <fitsio.h>
#include <zlib.h>

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

// An open file with CFITSIO's running status, which makes calls after a failure do nothing.
struct Session {
  fitsfile* file = nullptr;
  int status = 0;

  void close() {
    if (file != nullptr) fits_close_file(file, &status);
    std::array<char, FLEN_STATUS> reason{};
    fits_get_errstatus(status, reason.data());
    if (status != 0) throw std::runtime_error(std::string("CFITSIO: ") + reason.data());
  }
};

Session open_for_reading(const std::filesystem::path& path) {
  Session fits;
  if (fits_open_diskfile(&fits.file, path.c_str(), READONLY, &fits.status) != 0) fits.close();
  return fits;
}

void write_cards(Session& fits, const Cards& cards) {
  for (const auto& [key, value] : cards) {
    const double* number = std::get_if<double>(&value);
    if (number == nullptr) {
      fits_write_key_longstr(fits.file, key.c_str(), std::get<std::string>(value).c_str(), "",
                             &fits.status);
    } else if (std::abs(*number) < 1e15 && *number == std::round(*number)) {
      fits_write_key_lng(fits.file, key.c_str(), std::llround(*number), "", &fits.status);
    } else {
      fits_write_key_dbl(fits.file, key.c_str(), *number, 17, "", &fits.status);
    }
  }
}

Cards scaling_cards(const FitsForm& form) {
  Cards cards;
  if (form.scale != 1 || form.zero != 0) cards = {{"BSCALE", form.scale}, {"BZERO", form.zero}};
  if (form.blank) cards["BLANK"] = *form.blank;
  return cards;
}

std::vector<double> stored_values(const FitsImage& image, const FitsForm& form) {
  std::vector<double> values = image.values;
  values.resize(image.size());
  for (double& value : values) {
    value = (value - form.zero) / form.scale;
    if (form.bitpix > 0) value = std::isnan(value) ? form.blank.value() : std::round(value);
  }
  return values;
}

void write_image(Session& fits, const FitsImage& image, const FitsForm& form) {
  std::vector<long> axes = image.axes;
  std::vector<double> values = stored_values(image, form);
  fits_create_img(fits.file, form.bitpix, static_cast<int>(axes.size()), axes.data(), &fits.status);
  write_cards(fits, image.cards);
  write_cards(fits, scaling_cards(form));
  if (values.empty()) return;
  fits_set_hdustruc(fits.file, &fits.status);
  fits_set_bscale(fits.file, 1, 0, &fits.status);
  fits_write_img(fits.file, TDOUBLE, 1, std::ssize(values), values.data(), &fits.status);
}

// As fpack does it: from a whole image that is stored plainly.
void write_tiled_image(Session& fits, const FitsImage& image, const FitsForm& form) {
  Session plain;
  fits_create_file(&plain.file, "mem://", &plain.status);
  write_image(plain, image, form);
  std::vector<long> tile = form.tile;
  tile.resize(image.axes.size(), 1);
  fits_set_compression_type(fits.file, form.bitpix > 0 ? RICE_1 : GZIP_2, &fits.status);
  if (form.bitpix < 0) fits_set_quantize_level(fits.file, 0, &fits.status);
  fits_set_tile_dim(fits.file, static_cast<int>(tile.size()), tile.data(), &fits.status);
  fits_img_compress(plain.file, fits.file, &fits.status);
  plain.close();
}

void gzip_in_place(const std::filesystem::path& path) {
  const std::string content = contents_of(path);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(path.c_str(), "wb"), gzclose);
  gzwrite(stream.get(), content.data(), content.size());
}

void read_card(Session& fits, int number, Cards& cards) {
  std::array<char, FLEN_CARD> key{}, value{}, comment{};
  fits_read_keyn(fits.file, number, key.data(), value.data(), comment.data(), &fits.status);
  if (std::string_view(key.data()) == "HISTORY") {
    std::get<std::string>(cards.try_emplace("HISTORY", "").first->second) += comment.data();
  } else if (value[0] == '\'' || value[0] == 'T' || value[0] == 'F') {
    char* text = nullptr;
    fits_read_key_longstr(fits.file, key.data(), &text, nullptr, &fits.status);
    const std::unique_ptr<char, decltype(&free)> owner(text, free);
    if (text != nullptr) cards[key.data()] = text;
  } else if (value[0] != '\0') {
    cards[key.data()] = std::stod(value.data());
  }
}

}  // namespace

FitsImage& FitsImage::add_axis(const std::string& type, long length, double value, double pixel,
                               double step) {
  axes.push_back(length);
  const std::string n = std::to_string(axes.size());
  if (!type.empty()) {
    cards.insert(
        {{"CTYPE" + n, type}, {"CRVAL" + n, value}, {"CRPIX" + n, pixel}, {"CDELT" + n, step}});
  }
  return *this;
}

std::size_t FitsImage::size() const {
  return axes.empty() ? 0 : std::accumulate(axes.begin(), axes.end(), 1L, std::multiplies());
}

void save_fits(const std::filesystem::path& path, const FitsImage& image, const FitsForm& form) {
  std::filesystem::remove(path);
  Session fits;
  if (fits_create_diskfile(&fits.file, path.c_str(), &fits.status) != 0) fits.close();
  if (form.extension || !form.tile.empty()) write_image(fits, {.cards = form.primary_cards}, {});
  (form.tile.empty() ? write_image : write_tiled_image)(fits, image, form);
  fits.close();
  if (form.gzip) gzip_in_place(path);
}

FitsImage read_fits(const std::filesystem::path& path) {
  Session fits = open_for_reading(path);
  FitsImage image;
  int axis_count = 0, card_count = 0;
  fits_get_img_dim(fits.file, &axis_count, &fits.status);
  image.axes.resize(axis_count);
  fits_get_img_size(fits.file, axis_count, image.axes.data(), &fits.status);
  image.values.resize(image.size());
  fits_read_img(fits.file, TDOUBLE, 1, std::ssize(image.values), nullptr, image.values.data(),
                nullptr, &fits.status);
  fits_get_hdrspace(fits.file, &card_count, nullptr, &fits.status);
  for (int number = 1; number <= card_count; ++number) read_card(fits, number, image.cards);
  fits.close();
  return image;
}

std::vector<double> read_column(const std::filesystem::path& path, std::string table,
                                std::string column) {
  Session fits = open_for_reading(path);
  std::vector<double> values;
  if (int missing = 0; fits_movnam_hdu(fits.file, BINARY_TBL, table.data(), 0, &missing) == 0) {
    int number = 0;
    long rows = 0, repeat = 0;
    fits_get_colnum(fits.file, CASESEN, column.data(), &number, &fits.status);
    fits_get_coltype(fits.file, number, nullptr, &repeat, nullptr, &fits.status);
    fits_get_num_rows(fits.file, &rows, &fits.status);
    values.resize(rows * repeat);
    fits_read_col(fits.file, TDOUBLE, number, 1, 1, std::ssize(values), nullptr, values.data(),
                  nullptr, &fits.status);
  }
  fits.close();
  return values;
}

}  // namespace uvflow::test
