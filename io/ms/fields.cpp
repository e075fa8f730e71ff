#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/ms/subtables.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {
namespace {

struct Frame {
  std::string_view name, code;  // casacore's
  std::string_view fits_name;
  std::optional<double> equinox;
};

constexpr std::array<Frame, 3> frames{{{"J2000", "0", "FK5", 2000},
                                       {"ICRS", "21", "ICRS", std::nullopt},
                                       {"B1950", "4", "FK4", 1950}}};

struct Candidate {
  SkyField sky;
  const Frame* frame = nullptr;
  std::string fault;  // why it cannot be imaged; empty if it can
};

// Writers also fill EPHEMERIS_ID with zeros, so only the ephemeris itself tells.
bool has_ephemeris(const Table& table, int row, const std::filesystem::path& folder) {
  if (!table.has_column("EPHEMERIS_ID")) return false;
  const std::string prefix = fmt::format("EPHEM{}_", table.integer("EPHEMERIS_ID", row));
  std::error_code absent;
  const std::filesystem::directory_iterator entries(folder, absent);
  return std::any_of(begin(entries), end(entries), [&](const auto& entry) {
    return entry.path().filename().string().starts_with(prefix);
  });
}

Candidate read_field(const Table& table, int id, const std::filesystem::path& folder) {
  Candidate field{{id, table.text("NAME", id)}};
  // A polynomial in time, whose first two terms are the position.
  const std::vector<double> terms = table.array<double>("PHASE_DIR", id);
  std::string frame = table.frame("PHASE_DIR", id);
  if (frame.empty()) frame = "J2000";  // the format's default
  const auto* known = std::find_if(frames.begin(), frames.end(), [&](const Frame& entry) {
    return frame == entry.name || frame == entry.code;
  });
  if (known == frames.end()) {
    field.fault = fmt::format("is in the frame {}, and not J2000, ICRS or B1950", frame);
  } else if (terms.size() < 2 || !std::isfinite(terms[0]) ||
             !(std::abs(terms[1]) <= pi / 2 + 1e-7)) {
    field.fault = "has no phase centre on the sky";
  } else if (std::any_of(terms.begin() + 2, terms.end(), [](double term) { return term != 0; }) ||
             has_ephemeris(table, id, folder)) {
    field.fault = "has a phase centre that moves";
  } else {
    field.frame = known;
    field.sky.ra_deg = terms[0] * 180 / pi + (terms[0] < 0 ? 360 : 0);
    field.sky.dec_deg = std::clamp(terms[1] * 180 / pi, -90.0, 90.0);
  }
  return field;
}

std::string complaint_about(const Candidate& field) {
  return fmt::format("field {} ({}) {}", field.sky.name, field.sky.id, field.fault);
}

}  // namespace

void read_fields(const Table& set, const std::filesystem::path& path, const RowCounts& fields,
                 VisibilityFile& file) {
  const auto table = required_subtable(set, "FIELD");
  require_unit(*table, "PHASE_DIR", "rad");
  std::vector<Candidate> candidates;
  std::map<const Frame*, std::size_t> rows_in;
  for (const auto& [id, row_count] : fields) {
    const Candidate& field = candidates.emplace_back(read_field(*table, id, path / "FIELD"));
    if (field.fault.empty()) rows_in[field.frame] += row_count;
  }
  if (rows_in.empty()) throw Error(complaint_about(candidates.front()));
  const Frame& frame = *std::max_element(rows_in.begin(), rows_in.end(), [](auto a, auto b) {
                          return a.second < b.second;
                        })->first;

  for (Candidate& field : candidates) {
    if (field.frame == &frame) {
      file.input.fields.push_back(field.sky);
      continue;
    }
    if (field.fault.empty()) {
      field.fault =
          fmt::format("is in {} while most rows are in {}", field.frame->name, frame.name);
    }
    file.input.omitted_fields.push_back(field.sky.id);
    file.notes.push_back(complaint_about(field) + ", so it is left out");
  }
  // Writers leave this label at its default, so it cannot be trusted enough to rotate by.
  if (frame.name == "B1950" && set.frame("UVW", 0) == "J2000") {
    file.notes.emplace_back("UVW is labelled J2000, and is taken to be B1950 as the fields are");
  }
  const SkyField& first = file.input.fields.front();
  file.observation.object = first.name;
  file.observation.phase_centre = {first.ra_deg, first.dec_deg};
  file.observation.frame = frame.fits_name;
  file.observation.equinox = frame.equinox;
}

}  // namespace uvflow::ms
