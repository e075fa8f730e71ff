// Which frame of the output each channel and time belongs to.
#pragma once

#include "kernels/samples.hpp"
#include "pipeline/row_index.hpp"
#include "pipeline/settings.hpp"
#include "pipeline/sink.hpp"

namespace uvflow {

// Half-open.
struct Range {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - first; }
  [[nodiscard]] bool contains(const Range& other) const {
    return first <= other.first && other.end <= end;
  }
};

struct Region {
  Range rows;
  Range channels;  // counted through every band

  [[nodiscard]] std::size_t size() const { return rows.size() * channels.size(); }
  [[nodiscard]] bool contains(const Region& other) const {
    return rows.contains(other.rows) && channels.contains(other.channels);
  }
};

// Output channels rise in frequency, and share the distinct frequencies selected as evenly as they
// can. Intervals do the same with times.
class FrameMap {
 public:
  // Throws Error for a selection that the input cannot give.
  FrameMap(const VisibilityInput& input, const ImageSettings& settings, ThreadPool& pool);

  // Gives each channel to the nearest of these frequencies, or to one frame if there are none.
  FrameMap(const VisibilityInput& input, std::span<const double> frequencies_hz,
           std::span<const double> widths_hz);

  [[nodiscard]] std::size_t frame_count() const {
    return channels_hz.size() * interval_rows_.size();
  }
  // The least region that holds every sample of these frames.
  [[nodiscard]] Region region_of(Range frames) const;

  std::vector<Interval> channels_hz;
  std::vector<Interval> intervals_jd;  // empty unless times were selected or split

  // For DecodeRows and SampleView.
  std::vector<RowChannel> channel_table;
  std::vector<double> time_boundaries_jd;
  std::vector<int> first_frame_of_time;

 private:
  void map_channels(const VisibilityInput& input, const ImageSettings& settings);
  // `plane_of` takes a channel's index and frequency, and gives -1 to leave it out.
  void assign_channels(const VisibilityInput& input, std::size_t planes,
                       const std::function<int(std::size_t, double)>& plane_of);
  void map_times(const std::vector<TimeStep>& steps, const ImageSettings& settings);

  std::vector<Range> output_channel_columns_;
  std::vector<Range> interval_rows_;
};

}  // namespace uvflow
