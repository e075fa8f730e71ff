#include "io/predicted/row_rewriter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/uvfits/layout.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

using namespace uvfits;

bool is_float(NumberType type) {
  return type == NumberType::float32 || type == NumberType::float64;
}

// As a big-endian float of either size.
void store(double value, NumberType type, std::byte* at) {
  if (type == NumberType::float32) {
    const std::uint32_t bits = swap_bytes(from_bits<std::uint32_t>(static_cast<float>(value)));
    std::memcpy(at, &bits, sizeof bits);
  } else {
    const std::uint64_t bits = __builtin_bswap64(from_bits<std::uint64_t>(value));
    std::memcpy(at, &bits, sizeof bits);
  }
}

// `plain` promises a big-endian, unscaled float32.
template <bool plain>
double load(const std::byte* at, const Encoding& encoding) {
  if constexpr (!plain) return decode(at, encoding);
  std::uint32_t bits = 0;
  std::memcpy(&bits, at, sizeof bits);
  return from_bits<float>(swap_bytes(bits));
}

std::size_t offset_in(const SampleArray& array, int band, int channel, int correlation) {
  return array.first.offset_bytes + band * array.band_stride + channel * array.channel_stride +
         correlation * array.correlation_stride;
}

std::size_t column_length(const FitsReader& fits, int column) {
  LONGLONG length = 0;
  int status = 0;
  fits_get_coltypell(fits.handle(), column, nullptr, &length, nullptr, &status);
  check_fits(status, "read the VISIBILITIES column");
  return length;
}

}  // namespace

RowRewriter::RowRewriter(FitsReader& fits) {
  fits.move_to(1);
  if (const auto tables = Extensions(fits).named("AIPS UV"); !tables.empty()) {
    const Table table(fits, tables.front());
    if (fits.integer("PCOUNT").value_or(0) != 0) {
      throw Error("the AIPS UV table has columns of variable length, which are not supported");
    }
    from_ = describe_table(table);
    array_column_ = table.require("VISIBILITIES");
    trailing_bytes_ = from_.row_bytes - from_.array.offset_bytes -
                      column_length(fits, array_column_) * size_of(from_.array.encoding.type);
  } else {
    fits.move_to(1);
    from_ = describe_groups(fits);
  }
  const Axes axes = identify_axes(from_.axes);
  correlation_count_ = static_cast<int>(axes.stokes.length);
  from_layout_ = layout_of(from_, axes);
  plan_output();
  to_layout_ = layout_of(to_, identify_axes(to_.axes));
}

void RowRewriter::plan_output() {
  const NumberType old_type = from_.array.encoding.type;
  const bool is_groups = array_column_ == 0;
  const bool needs_double = size_of(old_type) == 8 || (is_groups && old_type == NumberType::int32);
  const NumberType type = needs_double ? NumberType::float64 : NumberType::float32;
  to_ = from_;
  to_.array.encoding = {type, ByteOrder::big_endian};
  if (is_groups) to_.array.offset_bytes = from_.parameters.size() * size_of(type);

  std::size_t array_bytes = size_of(type);
  for (Axis& axis : to_.axes) {
    if (axis.name == "COMPLEX" && from_layout_.value_scale.present()) axis.length = 3;
    axis.stride_bytes = array_bytes;
    array_bytes *= axis.length;
  }
  to_.row_bytes = to_.array.offset_bytes + array_bytes + trailing_bytes_;
  for (auto& [name, suffix, field] : to_.parameters) {
    if (is_groups) {
      field.offset_bytes = field.offset_bytes / size_of(old_type) * size_of(type);
      field.encoding.type = type;
    } else if (field.offset_bytes > from_.array.offset_bytes) {
      field.offset_bytes = field.offset_bytes + to_.row_bytes - from_.row_bytes;
    }
  }
}

std::size_t RowRewriter::samples_per_row() const {
  return static_cast<std::size_t>(from_layout_.band_count) * from_layout_.channels_per_band *
         correlation_count_;
}

void RowRewriter::edit_header(CardList& cards) const {
  for (const char* stale : {"CHECKSUM", "DATASUM", "DATAMIN", "DATAMAX", "BLANK"})
    cards.remove(stale);
  const std::size_t value_bytes = size_of(to_.array.encoding.type);
  std::vector<std::size_t> lengths;
  for (const Axis& axis : to_.axes) lengths.push_back(axis.length);
  if (array_column_ == 0) {
    cards.change("BITPIX", -8 * static_cast<int>(value_bytes));
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] != from_.axes[i].length)
        cards.change(fmt::format("NAXIS{}", i + 2), lengths[i]);
    }
    cards.change("BSCALE", 1.0);
    cards.change("BZERO", 0.0);
    return;
  }
  const auto key = [&](std::string_view root) { return fmt::format("{}{}", root, array_column_); };
  const std::size_t count =
      (to_.row_bytes - to_.array.offset_bytes - trailing_bytes_) / value_bytes;
  cards.change("NAXIS1", to_.row_bytes);
  cards.change(key("TFORM"), fmt::format("{}{}", count, value_bytes == 4 ? 'E' : 'D'));
  cards.change(key("TDIM"), fmt::format("({})", fmt::join(lengths, ",")));
  cards.change(key("TSCAL"), 1.0);
  cards.change(key("TZERO"), 0.0);
  cards.remove(key("TNULL"));
  cards.remove("THEAP");
}

void RowRewriter::rewrite(std::span<const std::byte> rows, std::span<const Complex> model,
                          PredictMode mode, std::byte* output) const {
  const bool plain =
      from_.array.encoding.is_plain_float() && from_layout_.weights.first.encoding.is_plain_float();
  for (std::size_t row = 0; row * from_.row_bytes < rows.size(); ++row) {
    const std::byte* from = &rows[row * from_.row_bytes];
    std::byte* to = output + row * to_.row_bytes;
    const Complex* values = model.empty() ? nullptr : &model[row * samples_per_row()];
    copy_parameters(from, to);
    plain ? rewrite_samples<true>(from, values, mode, to)
          : rewrite_samples<false>(from, values, mode, to);
  }
}

// They keep their stored values, and so the cards that scale them.
void RowRewriter::copy_parameters(const std::byte* from, std::byte* to) const {
  const NumberType old_type = from_.array.encoding.type;
  if (array_column_ != 0 || is_float(old_type)) {
    std::copy_n(from, from_.array.offset_bytes, to);
    std::copy_n(from + from_.row_bytes - trailing_bytes_, trailing_bytes_,
                to + to_.row_bytes - trailing_bytes_);
  } else {
    const NumberType type = to_.array.encoding.type;
    for (std::size_t i = 0; i < from_.parameters.size(); ++i) {
      store(decode(from + i * size_of(old_type), {old_type, ByteOrder::big_endian}), type,
            to + i * size_of(type));
    }
  }
  // The samples now include the row's scale, which no reader must apply again.
  if (!from_layout_.value_scale.present()) return;
  for (const auto& [name, suffix, field] : to_.parameters) {
    const Encoding& encoding = field.encoding;
    if (name != "SCALE" || !is_float(encoding.type)) continue;
    store((1 - encoding.zero) / encoding.scale, encoding.type, to + field.offset_bytes);
  }
}

template <bool plain>
void RowRewriter::rewrite_samples(const std::byte* from, const Complex* model, PredictMode mode,
                                  std::byte* to) const {
  const RowLayout in = from_layout_, out = to_layout_;
  const Encoding& encoding = in.values.first.encoding;
  const NumberType type = to_.array.encoding.type;
  const double scale = in.value_scale.present() ? RawRows{{from}}.read(0, in.value_scale) : 1;
  const bool stores_weights = out.has_weights && out.weights.channel_stride > 0;

  const auto rewrite_sample = [&](int band, int channel, int correlation, Complex predicted) {
    const std::byte* real = from + offset_in(in.values, band, channel, correlation);
    double re = load<plain>(real, encoding) * scale;
    double im = load<plain>(real + in.imaginary_offset_bytes, encoding) * scale;
    double weight = 1;
    if (in.has_weights) {
      weight = load<plain>(from + offset_in(in.weights, band, channel, correlation),
                           in.weights.first.encoding);
    }
    // A blank flags an integer, where floats have the weight for that.
    if (!plain && encoding.has_blank && stores_weights && std::isnan(re + im + weight)) {
      re = im = weight = 0;
    }
    if (mode == PredictMode::subtract) {
      re -= predicted.re;
      im -= predicted.im;
    } else if (std::isfinite(re + im) || !(weight > 0)) {  // else its value alone marks it as bad
      re = predicted.re;
      im = predicted.im;
    }
    std::byte* result = to + offset_in(out.values, band, channel, correlation);
    store(re, type, result);
    store(im, type, result + out.imaginary_offset_bytes);
    if (stores_weights)
      store(weight, type, to + offset_in(out.weights, band, channel, correlation));
  };
  for (int band = 0; band < in.band_count; ++band) {
    for (int channel = 0; channel < in.channels_per_band; ++channel) {
      for (int correlation = 0; correlation < correlation_count_; ++correlation) {
        rewrite_sample(band, channel, correlation, model == nullptr ? Complex{0, 0} : *model++);
      }
    }
  }
}

}  // namespace uvflow
