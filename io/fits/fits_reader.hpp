#pragma once

#include <fitsio.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/fits/file.hpp"
#include "kernels/encoding.hpp"

namespace uvflow {

// Throws Error, with CFITSIO's reason, unless the status is zero.
void check_fits(int status, std::string_view action);

// The type that a BITPIX value stands for.
NumberType number_type_of(int bitpix);

// CFITSIO's view of an open file, for its headers and tables. One thread uses it at a time; others
// make their own from the same File.
class FitsReader {
 public:
  // Throws Error for an empty file, or one that is not FITS.
  explicit FitsReader(std::shared_ptr<const File> file);

  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }
  [[nodiscard]] fitsfile* handle() const { return handle_.get(); }

  // Makes an HDU current, counting from 1. Returns false past the last one.
  bool move_to(int hdu);

  // Cards of the current HDU; empty if absent or without a value. Text comes trimmed. A number may
  // be written as text, and one that cannot be read throws Error naming the card.
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& key) const;
  // Text in upper case, for names that writers spell in either; empty if absent.
  [[nodiscard]] std::string keyword(const std::string& key) const;

  // Where the current HDU's data start. Throws Error if the file holds less than the header claims.
  [[nodiscard]] std::uint64_t checked_data_offset() const;

 private:
  struct Closer {
    void operator()(fitsfile* handle) const;
  };

  bool move_to_checked(int hdu);

  std::shared_ptr<const File> file_;
  std::unique_ptr<fitsfile, Closer> handle_;
  int checked_hdus_ = 1;
};

}  // namespace uvflow
