#include "io/combine/combine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "io/combine/member_rows.hpp"
#include "io/model/centres.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

SkyPosition centre_of(const FieldInput& field) {
  const SkyField& sky = field.input.fields.at(0);
  return {sky.ra_deg, sky.dec_deg};
}

// Returns the first input that states its frame, or else the first.
const FieldInput& require_one_frame(std::span<const FieldInput> fields) {
  const FieldInput* first = &fields.front();
  for (const FieldInput& field : fields) {
    if (first->observation.frame.empty()) first = &field;
    if (!frames_agree(first->observation, field.observation)) {
      throw Error(fmt::format("the frames differ: {} is in {}, but {} is in {}", first->name,
                              frame_name(first->observation), field.name,
                              frame_name(field.observation)));
    }
  }
  return *first;
}

void require_one_centre(std::span<const FieldInput> fields) {
  double max_uv_wavelengths = 1;
  for (const FieldInput& field : fields) {
    max_uv_wavelengths = std::max(max_uv_wavelengths, sample_max_uv_wavelengths(field.input));
  }
  for (const FieldInput& field : fields) {
    require_same_centre({fields.front().name, centre_of(fields.front())},
                        {field.name, centre_of(field)}, 0.01 / max_uv_wavelengths);
  }
}

Observation shared_observation(std::span<const FieldInput> fields,
                               std::vector<std::string>& notes) {
  Observation shared = require_one_frame(fields).observation;
  shared.phase_centre = centre_of(fields.front());
  std::set<std::string> sky_frames, spectral_frames;
  for (const FieldInput& field : fields) {
    const Observation& own = field.observation;
    for (const auto text : {&Observation::telescope, &Observation::instrument,
                            &Observation::observer, &Observation::spectral_frame}) {
      if (own.*text != shared.*text) (shared.*text).clear();
    }
    if (own.rest_frequency_hz != shared.rest_frequency_hz) shared.rest_frequency_hz.reset();
    if (shared.date.empty() || (!own.date.empty() && own.date < shared.date))
      shared.date = own.date;
    if (!own.frame.empty()) sky_frames.insert(own.frame);
    if (!own.spectral_frame.empty()) spectral_frames.insert(own.spectral_frame);
  }
  if (sky_frames.size() > 1) {
    notes.push_back("inputs labelled ICRS and J2000 are all taken to be in " + frame_name(shared));
  }
  if (spectral_frames.size() > 1) {
    notes.push_back(fmt::format("frequencies are in several frames ({}), and are used as they are",
                                fmt::join(spectral_frames, ", ")));
  }
  return shared;
}

// Gives equal set-ups one id, and channels that differ only by a header's rounding one frequency,
// so that they share a plane of a cube.
class SetupList {
 public:
  int id_of(FrequencySetup setup) {
    constexpr double rounding = 1e-9;
    std::vector<double> key;
    for (auto& [hz, width_hz] : setup.channels) {
      const auto known = frequencies_hz_.lower_bound(hz * (1 - rounding));
      if (known != frequencies_hz_.end() && *known <= hz * (1 + rounding)) hz = *known;
      frequencies_hz_.insert(hz);
      key.insert(key.end(), {hz, width_hz});
    }
    const auto [entry, is_new] = ids_.try_emplace(key, static_cast<int>(setups.size()) + 1);
    if (is_new) setups.push_back({entry->second, std::move(setup.channels)});
    return entry->second;
  }

  std::vector<FrequencySetup> setups;

 private:
  std::set<double> frequencies_hz_;
  std::map<std::vector<double>, int> ids_;
};

using Members = std::vector<MemberRows>;

template <typename Element>
Packer<Element> packer_of(std::shared_ptr<const Members> members, std::size_t row_elements) {
  return [members = std::move(members), row_elements](std::size_t row, std::span<Element> rest) {
    for (const MemberRows& member : *members) {
      const std::size_t skipped = std::min(row, member.row_count());
      const std::size_t count =
          std::min(rest.size(), (member.row_count() - skipped) * row_elements);
      if (count > 0) member.pack(skipped, rest.first(count));
      rest = rest.subspan(count);
      row -= skipped;
    }
  };
}

void join_rows(std::span<const FieldInput> fields, VisibilityInput& whole) {
  SetupList list;
  std::vector<std::vector<int>> setup_ids;
  std::uint64_t samples = 0;
  for (const FieldInput& field : fields) {
    const VisibilityInput& input = field.input;
    std::vector<int>& ids = setup_ids.emplace_back();
    for (const FrequencySetup& setup : input.setups) ids.push_back(list.id_of(setup));
    whole.row_count += input.row_count;
    samples += input.row_count * input.channel_count() - input.padding_samples;
  }
  whole.setups = std::move(list.setups);
  whole.padding_samples = whole.row_count * whole.channel_count() - samples;

  const auto members = std::make_shared<Members>();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    members->emplace_back(fields[i].input, whole, std::move(setup_ids[i]));
  }
  const std::size_t row_samples = whole.channel_count() * whole.correlations.size();
  attach_packers(whole, {packer_of<PackedIndex>(members, 1), packer_of<PackedBaseline>(members, 1),
                         packer_of<PackedSample>(members, row_samples)});
}

}  // namespace

VisibilityFile combine(std::span<const FieldInput> fields) {
  if (fields.empty()) throw Error("there are no inputs to combine");
  VisibilityFile file;
  file.observation = shared_observation(fields, file.notes);
  require_one_centre(fields);

  VisibilityInput& whole = file.input;
  whole.fields = fields.front().input.fields;
  whole.convention = StokesConvention::sum;
  std::vector<NamedCorrelations> sets;
  for (const auto& [name, input, observation] : fields) {
    sets.push_back({name, input.correlations});
    if (input.convention == StokesConvention::mean) whole.convention = StokesConvention::mean;
    if (!input.layout.time_jd.present()) {
      file.notes.push_back(name + " has no times, so selecting or splitting times leaves it out");
    }
  }
  whole.correlations = shared_correlations(sets, file.notes);
  join_rows(fields, whole);
  return file;
}

}  // namespace uvflow
