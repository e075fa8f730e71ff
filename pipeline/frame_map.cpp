#include "pipeline/frame_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/error.hpp"

namespace uvflow {
namespace {

constexpr std::size_t max_frames = std::size_t{1} << 24;
constexpr Range nothing_yet{SIZE_MAX, 0};

Range hull(const Range& a, const Range& b) {
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

std::vector<bool> selected_among(std::size_t count, const std::vector<IndexRange>& ranges,
                                 std::string_view noun) {
  std::vector<bool> selected(count, ranges.empty());
  for (const IndexRange& range : ranges) {
    if (range.last >= count) {
      throw Error(
          fmt::format("there is no {} {}: they run from 0 to {}", noun, range.last, count - 1));
    }
    std::fill(selected.begin() + range.first, selected.begin() + range.last + 1, true);
  }
  return selected;
}

std::size_t plane_count(int wanted, std::size_t available, std::string_view noun) {
  if (wanted == one_plane_each) return available;
  if (static_cast<std::size_t>(wanted) > available) {
    throw Error(fmt::format("cannot make {} planes from {} {}{}", wanted, available, noun,
                            available == 1 ? "" : "s"));
  }
  return wanted;
}

// The extent of each output plane, grown an input at a time.
class Extents {
 public:
  explicit Extents(std::size_t planes) : ends_(planes, {INFINITY, -INFINITY}) {}

  void include(std::size_t plane, double centre, double width) {
    auto& [low, high] = ends_[plane];
    low = std::min(low, centre - width / 2);
    high = std::max(high, centre + width / 2);
  }

  [[nodiscard]] std::vector<Interval> intervals() const {
    std::vector<Interval> result;
    result.reserve(ends_.size());
    for (const auto& [low, high] : ends_) result.push_back({(low + high) / 2, high - low});
    return result;
  }

 private:
  std::vector<std::pair<double, double>> ends_;
};

}  // namespace

FrameMap::FrameMap(const VisibilityInput& input, const ImageSettings& settings, ThreadPool& pool) {
  map_channels(input, settings);
  if (settings.times.empty() && settings.intervals_out == 1) {
    interval_rows_ = {{0, input.row_count}};
  } else {
    map_times(index_times(input, pool), settings);
  }
}

FrameMap::FrameMap(const VisibilityInput& input, std::span<const double> frequencies_hz,
                   std::span<const double> widths_hz)
    : interval_rows_{{0, input.row_count}} {
  assign_channels(input, std::max<std::size_t>(frequencies_hz.size(), 1),
                  [&](std::size_t /*index*/, double hz) {
                    const auto distances = [&](std::size_t frame) {
                      const double from_centre = std::abs(frequencies_hz[frame] - hz);
                      const double half_width = frame < widths_hz.size() ? widths_hz[frame] / 2 : 0;
                      return std::pair(std::max(from_centre - half_width, 0.0), from_centre);
                    };
                    std::size_t nearest = 0;
                    for (std::size_t frame = 1; frame < frequencies_hz.size(); ++frame) {
                      if (distances(frame) < distances(nearest)) nearest = frame;
                    }
                    return static_cast<int>(nearest);
                  });
}

Region FrameMap::region_of(Range frames) const {
  Region region{nothing_yet, nothing_yet};
  for (std::size_t frame = frames.first; frame < frames.end; ++frame) {
    region.rows = hull(region.rows, interval_rows_[frame / channels_hz.size()]);
    region.channels = hull(region.channels, output_channel_columns_[frame % channels_hz.size()]);
  }
  return region;
}

void FrameMap::map_channels(const VisibilityInput& input, const ImageSettings& settings) {
  const std::size_t count = input.channel_count();
  const std::vector<bool> selected = selected_among(count, settings.channels, "channel");
  std::vector<double> distinct_hz;
  for (const FrequencySetup& setup : input.setups) {
    for (std::size_t i = 0; i < setup.channels.size(); ++i) {
      if (selected[i]) distinct_hz.push_back(setup.channels[i].frequency_hz);
    }
  }
  std::sort(distinct_hz.begin(), distinct_hz.end());
  distinct_hz.erase(std::unique(distinct_hz.begin(), distinct_hz.end()), distinct_hz.end());

  const std::size_t planes = plane_count(settings.channels_out, distinct_hz.size(), "channel");
  assign_channels(input, planes, [&](std::size_t index, double hz) {
    const std::size_t rank =
        std::lower_bound(distinct_hz.begin(), distinct_hz.end(), hz) - distinct_hz.begin();
    return selected[index] ? static_cast<int>(rank * planes / distinct_hz.size()) : -1;
  });
}

void FrameMap::assign_channels(const VisibilityInput& input, std::size_t planes,
                               const std::function<int(std::size_t, double)>& plane_of) {
  Extents extents(planes);
  output_channel_columns_.assign(planes, nothing_yet);
  for (const FrequencySetup& setup : input.setups) {
    for (std::size_t i = 0; i < setup.channels.size(); ++i) {
      const auto [frequency_hz, width_hz] = setup.channels[i];
      const int plane = plane_of(i, frequency_hz);
      channel_table.push_back({split(frequency_hz), plane});
      if (plane < 0) continue;
      extents.include(plane, frequency_hz, width_hz);
      output_channel_columns_[plane] = hull(output_channel_columns_[plane], {i, i + 1});
    }
    channel_table.insert(channel_table.end(), input.channel_count() - setup.channels.size(),
                         {{}, -1});
  }
  channels_hz = extents.intervals();
}

void FrameMap::map_times(const std::vector<TimeStep>& steps, const ImageSettings& settings) {
  if (steps.empty()) throw Error("the rows carry no times to select or to split");
  const std::vector<bool> selected = selected_among(steps.size(), settings.times, "time");
  const std::size_t count = std::count(selected.begin(), selected.end(), true);
  const std::size_t planes = plane_count(settings.intervals_out, count, "time");
  if (planes * channels_hz.size() > max_frames) {
    throw Error(fmt::format("{} intervals of {} channels are more than the {} planes of a cube",
                            planes, channels_hz.size(), max_frames));
  }
  Extents extents(planes);
  interval_rows_.assign(planes, nothing_yet);
  for (std::size_t i = 0, rank = 0; i < steps.size(); ++i) {
    if (i > 0) time_boundaries_jd.push_back((steps[i - 1].jd + steps[i].jd) / 2);
    first_frame_of_time.push_back(-1);
    if (!selected[i]) continue;
    const std::size_t plane = rank++ * planes / count;
    first_frame_of_time.back() = static_cast<int>(plane * channels_hz.size());
    extents.include(plane, steps[i].jd, 0);
    interval_rows_[plane] = hull(interval_rows_[plane], {steps[i].first_row, steps[i].end_row});
  }
  intervals_jd = extents.intervals();
}

}  // namespace uvflow
