#include "io/batch/opened_input.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <map>

#include "io/batch/output_names.hpp"
#include "io/combine/combine.hpp"
#include "io/ms/measurement_set.hpp"
#include "io/uvfits/uvfits.hpp"
#include "kernels/error.hpp"
#include "pipeline/row_index.hpp"

namespace uvflow {
namespace {

const SkyField& sky_field(const OpenedField& field) { return field.input.fields.front(); }

// A source table may give one name to several positions, or none at all.
void label_fields(std::vector<OpenedField>& fields) {
  if (fields.size() == 1) return;
  std::map<std::string, int> uses;
  for (const OpenedField& field : fields) ++uses[safe_name(sky_field(field).name)];
  for (OpenedField& field : fields) {
    const auto& [id, name, ra, dec, offsets] = sky_field(field);
    const bool is_distinct = !name.empty() && uses[safe_name(name)] == 1;
    field.label = is_distinct ? name : fmt::format("{}-{}", name.empty() ? "field" : name, id);
  }
}

void keep_wanted(std::vector<OpenedField>& fields, std::span<const std::string> wanted) {
  std::vector<std::string> available;
  std::erase_if(fields, [&](const OpenedField& field) {
    const SkyField& sky = sky_field(field);
    available.push_back(fmt::format("{} ({})", sky.name, sky.id));
    return std::none_of(wanted.begin(), wanted.end(), [&](const std::string& name) {
      return strcasecmp(name.c_str(), sky.name.c_str()) == 0 || name == std::to_string(sky.id);
    });
  });
  if (fields.empty()) {
    throw Error(fmt::format("no field is called {}; the file has {}", fmt::join(wanted, " or "),
                            fmt::join(available, ", ")));
  }
}

void pass_through(const Checkpoint& checkpoint, std::vector<Records>& parts) {
  for (Records& part : parts) {
    part.read = [checkpoint, read = part.read](std::uint64_t offset, std::span<std::byte> bytes) {
      checkpoint();
      read(offset, bytes);
    };
  }
}

}  // namespace

OpenedInput open_for_imaging(const std::filesystem::path& path, const InputChoices& choices,
                             ThreadPool& pool, const Checkpoint& checkpoint) {
  std::optional<VisibilityFile> file;
  if (is_measurement_set(path)) {
    file = read_measurement_set(path, choices.data_column);
  } else if (FitsReader fits(open_input(path, checkpoint)); !(file = read_visibilities(fits))) {
    PlaneFile planes = read_planes(fits, path);
    for (CorrelationPlanes& one : planes.input.correlations) pass_through(checkpoint, one.parts);
    return {.planes = std::move(planes)};
  }

  pass_through(checkpoint, file->input.parts);
  OpenedInput opened{.notes = file->notes};
  if (!choices.data_column.empty() && !is_measurement_set(path))
    opened.notes.emplace_back("only a MeasurementSet has data columns to choose from");
  for (VisibilityInput& input : split_by_field(file->input, pool)) {
    Observation observation = file->observation;
    const SkyField& sky = input.fields.front();
    observation.object = sky.name;
    observation.phase_centre = {sky.ra_deg, sky.dec_deg};
    opened.fields.push_back({std::move(input), std::move(observation)});
  }
  label_fields(opened.fields);
  if (!choices.fields.empty()) keep_wanted(opened.fields, choices.fields);
  return opened;
}

OpenedInput open_combined(std::span<const std::filesystem::path> paths, const InputChoices& choices,
                          ThreadPool& pool, const Checkpoint& checkpoint) {
  std::vector<FieldInput> parts;
  std::vector<std::string> notes;
  for (const std::filesystem::path& path : paths) {
    try {
      OpenedInput opened = open_for_imaging(path, choices, pool, checkpoint);
      if (opened.planes) throw Error("gridded planes cannot be combined");
      if (opened.fields.size() > 1) throw Error("it has several fields: choose one to combine");
      OpenedField& field = opened.fields.front();
      parts.push_back({path.string(), std::move(field.input), std::move(field.observation)});
      for (const std::string& note : opened.notes)
        notes.push_back(fmt::format("{}: {}", path.string(), note));
    } catch (const Error& error) {
      checkpoint();
      throw Error(fmt::format("cannot combine {}: {}", path.string(), error.what()));
    }
  }
  VisibilityFile whole = combine(parts);
  notes.push_back(fmt::format("inputs combined: {}", parts.size()));
  notes.insert(notes.end(), whole.notes.begin(), whole.notes.end());
  return {.fields = {{std::move(whole.input), std::move(whole.observation)}},
          .notes = std::move(notes)};
}

}  // namespace uvflow
