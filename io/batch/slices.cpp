#include "io/batch/slices.hpp"

#include <algorithm>

#include "pipeline/intake.hpp"

namespace uvflow {
namespace {

// The frame of each channel or time of the input; negative where it is not selected.
using FrameOfEach = std::vector<int>;

FrameOfEach frames_of_channels(const FrameMap& map) {
  FrameOfEach frames;
  for (const RowChannel& channel : map.channel_table) frames.push_back(channel.frame);
  return frames;
}

std::vector<IndexRange> indices_in(const FrameOfEach& frames, Range wanted) {
  std::vector<IndexRange> ranges;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (frames[i] < 0) continue;
    const auto frame = static_cast<std::size_t>(frames[i]);
    if (!wanted.contains({frame, frame + 1})) continue;
    if (ranges.empty() || ranges.back().last + 1 != i) ranges.push_back({i, i});
    ranges.back().last = i;
  }
  return ranges;
}

// Into how many equal runs of frames the cube can be cut. Unequal groups of channels or times would
// fall differently when only some of them were selected.
std::size_t count_runs(const VisibilityInput& input, const ImageSettings& settings,
                       const FrameMap& map, ThreadPool& pool) {
  if (const std::size_t intervals = map.intervals_jd.size(); intervals > 1) {
    const std::size_t times =
        std::count_if(map.first_frame_of_time.begin(), map.first_frame_of_time.end(),
                      [](int frame) { return frame >= 0; });
    return times % intervals == 0 ? intervals : 1;
  }
  if (input.setups.size() > 1) return 1;
  const FrameMap each(input, {.channels = settings.channels, .channels_out = one_plane_each}, pool);
  return each.channels_hz.size() % map.channels_hz.size() == 0 ? map.channels_hz.size() : 1;
}

void narrow(PlaneInput& input, Range frames) {
  input.frame_count = frames.size();
  for (CorrelationPlanes& planes : input.correlations) {
    for (Records& part : planes.parts) {
      const Records whole = part;
      part.memory = nullptr;
      part.read = [whole, frames](std::uint64_t offset, std::span<std::byte> bytes) {
        read_records(whole, frames.first * whole.record_bytes + offset, bytes);
      };
    }
  }
}

void narrow(ImageSettings& settings, const FrameMap& map, Range frames) {
  if (map.intervals_jd.size() > 1) {
    settings.times = indices_in(map.first_frame_of_time, frames);
    settings.intervals_out = static_cast<int>(frames.size() / map.channels_hz.size());
  } else {
    settings.channels = indices_in(frames_of_channels(map), frames);
    settings.channels_out = static_cast<int>(frames.size());
  }
}

}  // namespace

void settle_defaults(const VisibilityInput& input, ImageSettings& settings, Pipeline& imager) {
  if (settings.width > 0 && settings.pixel_rad > 0 && !settings.pols.empty()) return;
  const Survey survey = imager.survey(input, settings);
  require_samples(survey.samples);
  settings.width = survey.image.width;
  settings.height = survey.image.height;
  settings.pixel_rad = survey.image.pixel_rad;
  if (settings.pols.empty()) settings.pols = {survey.samples.front().pol};
}

bool choose_slice(OpenedJob& opened, Share share, ThreadPool& pool) {
  if (share.count == 1) return true;
  Job& job = opened.job;
  Slice slice;
  std::size_t runs = 1;
  if (const auto* planes = std::get_if<PlaneInput>(&opened.input)) {
    runs = slice.whole_frame_count = planes->frame_count;
  } else {
    const auto& input = std::get<VisibilityInput>(opened.input);
    const FrameMap map(input, job.settings, pool);
    slice = {{}, {}, map.frame_count(), map.channels_hz, map.intervals_jd};
    runs = count_runs(input, job.settings, map, pool);
  }
  // A mask for each frame is indexed by the frames of the whole cube.
  const std::optional<CleanSettings>& clean = job.settings.clean;
  if (clean && clean->mask && clean->mask->frame_count > 1) runs = 1;
  // Each field starts with another share, so that those that cannot be cut are dealt round.
  const std::size_t index = (share.index + job.id.second) % share.count;
  const std::size_t count = std::min(share.count, runs);
  if (index >= count || count == 1) return index == 0;
  const std::size_t run_frames = slice.whole_frame_count / runs;
  slice.share = {index, count};
  slice.frames = {runs * index / count * run_frames, runs * (index + 1) / count * run_frames};
  job.slice = std::move(slice);
  return true;
}

void narrow_to_slice(OpenedJob& opened, Pipeline& imager, ThreadPool& pool) {
  Job& job = opened.job;
  if (auto* planes = std::get_if<PlaneInput>(&opened.input)) {
    return narrow(*planes, job.slice->frames);
  }
  const auto& input = std::get<VisibilityInput>(opened.input);
  settle_defaults(input, job.settings, imager);
  narrow(job.settings, FrameMap(input, job.settings, pool), job.slice->frames);
}

CubeShape whole_shape(CubeShape part, const Slice& slice) {
  part.frame_count = slice.whole_frame_count;
  part.channels_hz = slice.whole_channels_hz;
  // Times that are neither selected nor split become known only as the rows are read.
  if (!slice.whole_intervals_jd.empty()) part.intervals_jd = slice.whole_intervals_jd;
  return part;
}

}  // namespace uvflow
