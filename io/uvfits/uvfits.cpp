#include "io/uvfits/uvfits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/fits/observation_cards.hpp"
#include "io/uvfits/fields.hpp"
#include "io/uvfits/flags.hpp"
#include "io/uvfits/frequencies.hpp"
#include "io/uvfits/layout.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

using namespace uvfits;

// Random groups, FITAB and FITS-IDI all have a primary header with no axes, or one of length zero.
bool holds_image(const FitsReader& fits) {
  const std::int64_t axes = fits.integer("NAXIS").value_or(0);
  for (std::int64_t axis = 1; axis <= axes; ++axis) {
    if (fits.integer(fmt::format("NAXIS{}", axis)) == 0) return false;
  }
  return axes > 0;
}

// Leaves the HDU that describes the rows current.
std::optional<RowFormat> find_rows(FitsReader& fits, const Extensions& extensions) {
  if (!extensions.named("UV_DATA").empty()) {
    throw Error("FITS-IDI is not supported: convert it to UVFITS with AIPS or CASA");
  }
  const std::vector<Extension> tables = extensions.named("AIPS UV");
  if (tables.size() > 1) throw Error("several AIPS UV tables in one file are not supported");
  if (!tables.empty()) return describe_table(Table(fits, tables.front()));
  fits.move_to(1);
  if (fits.keyword("GROUPS") == "T") return describe_groups(fits);
  constexpr std::int64_t fitab_signature = 777777701;
  if (fits.integer("NAXIS1") == fitab_signature) {
    throw Error("the file is truncated: it is FITAB, but has no AIPS UV table");
  }
  return std::nullopt;
}

Records records_of(const std::shared_ptr<const File>& file, const RowFormat& format) {
  return {
      .record_bytes = format.row_bytes,
      .read = [file, start = format.data_offset](std::uint64_t offset, std::span<std::byte> bytes) {
        file->read(start + offset, bytes);
      }};
}

void note_missing_parameters(const RowLayout& layout, std::vector<std::string>& notes) {
  if (!layout.w_s.present()) notes.emplace_back("the rows have no WW, so w is taken as zero");
  if (!has_antennas(layout)) {
    notes.emplace_back("the rows name no antennas, so autocorrelations cannot be left out");
  }
}

void note_calibration(const Extensions& extensions, std::vector<std::string>& notes) {
  std::vector<std::string_view> kinds;
  for (const char* kind : {"SN", "CL", "BP", "BL", "PD", "GC", "TY", "SY"}) {
    if (!extensions.named(fmt::format("AIPS {}", kind)).empty()) kinds.emplace_back(kind);
  }
  if (kinds.empty()) return;
  notes.push_back(fmt::format("calibration tables ({}) are present and are not applied",
                              fmt::join(kinds, ", ")));
}

}  // namespace

std::optional<VisibilityFile> read_visibilities(FitsReader& fits) {
  fits.move_to(1);
  if (holds_image(fits)) return std::nullopt;
  const Extensions extensions(fits);
  const std::optional<RowFormat> format = find_rows(fits, extensions);
  if (!format) return std::nullopt;
  const Axes axes = identify_axes(format->axes);

  VisibilityFile file;
  VisibilityInput& input = file.input;
  file.observation = read_observation(fits);
  input.convention = read_stokes_convention(fits);
  input.row_count = format->row_count;
  input.parts = {records_of(fits.file(), *format)};
  input.correlations = correlations_of(axes.stokes);
  input.setups = read_setups(fits, extensions, axes, format->has("FREQSEL"));
  input.layout = layout_of(*format, axes);
  read_fields(fits, extensions, axes, file);
  read_flags(fits, extensions, file);
  note_missing_parameters(input.layout, file.notes);
  note_calibration(extensions, file.notes);
  return file;
}

}  // namespace uvflow
