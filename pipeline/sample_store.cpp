#include "pipeline/sample_store.hpp"

#include <algorithm>

namespace uvflow {
namespace {

// Every block is transformed, so it must be large enough for gridding to outweigh that. A spectral
// cube reads the input once for each block's worth of channels, so it takes what it can get.
constexpr std::size_t usual_block_samples = std::size_t{1} << 26;
constexpr std::size_t max_block_samples = std::size_t{1} << 30;

// On the CPU, a slot is decoded while it is still in the cache, and must give each thread some
// rows.
constexpr std::size_t cpu_slot_bytes_per_thread = std::size_t{4} << 20;
constexpr std::size_t gpu_slot_bytes = std::size_t{128} << 20;

}  // namespace

SampleStore::SampleStore(const VisibilityInput& input, const FrameMap& frames,
                         std::span<const Recipe> recipes, Scheduler& scheduler,
                         SampleBuffers& buffers)
    : input_(input),
      frames_(frames),
      scheduler_(scheduler),
      buffers_(buffers),
      lane_(scheduler.device().compute(0)),
      selection_(frames.region_of({0, frames.frame_count()})),
      sample_bytes_(recipes.size() * (sizeof(Complex) + sizeof(float)) + sizeof(std::uint32_t)) {
  const Device& device = scheduler.device();
  const std::size_t samples =
      frames.channels_hz.size() > 1 ? max_block_samples : usual_block_samples;
  block_bytes_ = std::min(device.memory_limit_bytes() / 4, samples * sample_bytes_);

  bool needs_slots = false;
  for (const Records& part : input.parts) {
    row_bytes_ += part.record_bytes;
    needs_slots |= scheduler.intake().slot_bytes(part, 1) > 0;
  }
  const std::size_t slot_bytes =
      std::min(device.info().shares_host_memory ? cpu_slot_bytes_per_thread * scheduler.threads()
                                                : gpu_slot_bytes,
               device.memory_limit_bytes() / 8 / scheduler.buffers());
  rows_per_slot_ =
      needs_slots ? std::max<std::size_t>(slot_bytes / row_bytes_, 1) : input.row_count;

  for (const Recipe& recipe : recipes) {
    Mixture& mixture = decoded_.mixtures[decoded_.pol_count++];
    for (const Recipe::Term& term : recipe.terms) {
      mixture.correlations[mixture.term_count] = term.correlation;
      mixture.factors[mixture.term_count++] = term.factor;
    }
  }
}

std::size_t SampleStore::memory_bytes() const {
  std::size_t bytes = std::min(
      block_bytes_, selection_.size() * sample_bytes_ + selection_.rows.size() * sizeof(Row));
  for (const Records& part : input_.parts) {
    bytes += scheduler_.buffers() *
             scheduler_.intake().slot_bytes(part, std::min(rows_per_slot_, selection_.rows.size()));
  }
  return bytes;
}

void SampleStore::start(const UvRange& uv_metres, TimeBounds* time_bounds) {
  loaded_ = {};
  channels_ = buffers_.channels.upload(frames_.channel_table, lane_);
  std::vector<int> setup_ids;
  for (const FrequencySetup& setup : input_.setups) setup_ids.push_back(setup.id);
  decode_rows_ = {
      .layout = input_.layout,
      .keeps_autocorrelations = decoded_.mixtures[0].term_count == 0,
      .min_uv_s = uv_metres.min / light_speed_m_s,
      .max_uv_s = uv_metres.max / light_speed_m_s,
      .setup_ids = setup_ids.size() > 1 ? buffers_.setup_ids.upload(setup_ids, lane_) : nullptr,
      .setup_count = static_cast<int>(setup_ids.size()),
      .time_boundaries_jd = buffers_.time_boundaries_jd.upload(frames_.time_boundaries_jd, lane_),
      .first_frame_of_time =
          buffers_.first_frame_of_time.upload(frames_.first_frame_of_time, lane_),
      .time_count = static_cast<int>(frames_.first_frame_of_time.size()),
      .time_bounds = time_bounds};
  upload_flags();
}

void SampleStore::upload_flags() {
  std::vector<FlagRule> rules = input_.flags;
  std::sort(rules.begin(), rules.end(),
            [](const FlagRule& a, const FlagRule& b) { return a.first_jd < b.first_jd; });
  std::vector<double> starts_jd;
  std::vector<int> outlasted_by;
  for (const FlagRule& rule : rules) {
    int earlier = static_cast<int>(starts_jd.size()) - 1;
    while (earlier >= 0 && rules[earlier].last_jd <= rule.last_jd) earlier = outlasted_by[earlier];
    starts_jd.push_back(rule.first_jd);
    outlasted_by.push_back(earlier);
  }
  apply_flags_ = {.layout = input_.layout,
                  .rules = buffers_.flag_rules.upload(rules, lane_),
                  .starts_jd = buffers_.flag_starts_jd.upload(starts_jd, lane_),
                  .outlasted_by = buffers_.outlasted_by.upload(outlasted_by, lane_),
                  .rule_count = static_cast<int>(rules.size())};
}

std::size_t SampleStore::rows_that_fit(std::size_t channels) const {
  return std::max<std::size_t>(block_bytes_ / (channels * sample_bytes_ + sizeof(Row)), 1);
}

bool SampleStore::takes_one_block(Range frames) const {
  const Region wanted = frames_.region_of(frames);
  return wanted.rows.size() <= rows_that_fit(wanted.channels.size());
}

void SampleStore::for_each_block(Range frames,
                                 const std::function<void(const SampleView&, double)>& use) {
  const Region wanted = frames_.region_of(frames);
  const std::size_t blocks = divide_up(wanted.rows.size(), rows_that_fit(wanted.channels.size()));
  const std::size_t rows_each = divide_up(wanted.rows.size(), blocks);
  for (std::size_t row = wanted.rows.first; row < wanted.rows.end; row += rows_each) {
    const Region block{{row, std::min(row + rows_each, wanted.rows.end)}, wanted.channels};
    if (!loaded_.contains(block)) load(blocks == 1 ? with_read_ahead(block) : block);
    use(view_of(block, frames), 1.0 * (block.rows.end - wanted.rows.first) / wanted.rows.size());
  }
}

// Adds what the next frames will need: first more channels, and then later rows.
Region SampleStore::with_read_ahead(Region wanted) const {
  if (const std::size_t rows = rows_that_fit(selection_.channels.size());
      rows >= wanted.rows.size()) {
    if (rows >= selection_.rows.size()) return selection_;
    return {{wanted.rows.first, std::min(wanted.rows.first + rows, selection_.rows.end)},
            selection_.channels};
  }
  const std::size_t bytes_per_row = std::max(block_bytes_ / wanted.rows.size(), sizeof(Row));
  const std::size_t width =
      std::max((bytes_per_row - sizeof(Row)) / sample_bytes_, wanted.channels.size());
  // Frames rise in frequency, which may be against the order of the channels.
  const bool falling = wanted.channels.first < loaded_.channels.first;
  const std::size_t end = falling
                              ? std::max(wanted.channels.end, selection_.channels.first + width)
                              : std::min(wanted.channels.first + width, selection_.channels.end);
  return {wanted.rows, {end - width, end}};
}

void SampleStore::load(const Region& region) {
  loaded_ = region;
  decode_rows_.rows = buffers_.rows.reserve(region.rows.size()).data();
  decoded_.first_channel = static_cast<int>(region.channels.first);
  decoded_.channel_count = region.channels.size();
  for (int pol = 0; pol < decoded_.pol_count; ++pol) {
    decoded_.values[pol] = buffers_.values[pol].reserve(region.size()).data();
    decoded_.weights[pol] = buffers_.weights[pol].reserve(region.size()).data();
  }

  Intake& intake = scheduler_.intake();
  for (std::size_t row = region.rows.first; row < region.rows.end; row += rows_per_slot_) {
    RawRows raw{.count =
                    static_cast<std::uint32_t>(std::min(rows_per_slot_, region.rows.end - row))};
    std::vector<Fetch> fetches;
    for (const Records& part : input_.parts) fetches.push_back({&part, row, raw.count});
    InputSlot& slot = intake.next_slot(scheduler_.buffers()).first;
    intake.fetch(slot, fetches, [&](std::size_t part, Fetched where) {
      raw.parts[part] = where.first;
      raw.strides[part] = where.stride;
    });
    lane_.follow(scheduler_.device().upload());
    decode(raw, row - region.rows.first);
    slot.release_after(lane_);
  }
}

void SampleStore::decode(const RawRows& raw, std::size_t first_row_in_block) {
  DecodeRows rows = decode_rows_;
  rows.raw = raw;
  rows.rows += first_row_in_block;
  DecodeSamples samples{raw, input_.layout, input_.layout.channels_per_band, rows.rows, decoded_};
  const std::size_t channels = loaded_.channels.size();
  for (int pol = 0; pol < decoded_.pol_count; ++pol) {
    samples.out.values[pol] += first_row_in_block * channels;
    samples.out.weights[pol] += first_row_in_block * channels;
  }
  const Work work{Stage::decode, Pol::none,
                  raw.count * (row_bytes_ + channels * (sample_bytes_ - sizeof(std::uint32_t)))};
  if (apply_flags_.rule_count == 0) return lane_.run(work, {rows, samples});
  ApplyFlags flags = apply_flags_;
  flags.raw = raw;
  flags.out = samples.out;
  lane_.run(work, {rows, samples, flags});
}

SampleView SampleStore::view_of(const Region& region, Range frames) const {
  SampleView block{.rows = decode_rows_.rows,
                   .channels = channels_ + loaded_.channels.first,
                   .setup_stride = static_cast<std::uint32_t>(frames_.channel_table.size() /
                                                              input_.setups.size()),
                   .row_stride = static_cast<std::uint32_t>(loaded_.channels.size()),
                   .pol_count = decoded_.pol_count,
                   .first_frame = static_cast<int>(frames.first),
                   .frame_count = static_cast<int>(frames.size())};
  std::copy_n(decoded_.values, max_polarisations, block.values);
  std::copy_n(decoded_.weights, max_polarisations, block.weights);
  const auto from = [](const Range& range, std::size_t origin) {
    return Range{range.first - origin, range.end - origin};
  };
  return part_of(block, {from(region.rows, loaded_.rows.first),
                         from(region.channels, loaded_.channels.first)});
}

SampleView part_of(SampleView view, const Region& region) {
  view.rows += region.rows.first;
  view.channels += region.channels.first;
  view.row_count = static_cast<std::uint32_t>(region.rows.size());
  view.channel_count = region.channels.size();
  const std::size_t first = region.rows.first * view.row_stride + region.channels.first;
  for (int pol = 0; pol < view.pol_count; ++pol) {
    view.values[pol] += first;
    view.weights[pol] += first;
  }
  return view;
}

}  // namespace uvflow
