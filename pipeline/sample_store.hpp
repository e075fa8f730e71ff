// Decoded samples on the device. A block of them stays there from pass to pass, and an input that
// is larger than the block is streamed through it again for each.
#pragma once

#include "pipeline/frame_map.hpp"
#include "pipeline/recipe.hpp"
#include "pipeline/scheduler.hpp"
#include "pipeline/small_transfers.hpp"

namespace uvflow {

// Memory that stores hand on to each other.
struct SampleBuffers {
  explicit SampleBuffers(Device& device) : owner(device) {}

  Device& owner;
  Buffer<Row> rows{owner};
  OnDemand<Buffer<Complex>> values{owner};  // one a polarisation
  OnDemand<Buffer<float>> weights{owner};
  Table<RowChannel> channels{owner};
  Table<int> setup_ids{owner}, first_frame_of_time{owner}, outlasted_by{owner};
  Table<double> time_boundaries_jd{owner}, flag_starts_jd{owner};
  Table<FlagRule> flag_rules{owner};
};

// The region counts from the view's own first row and channel.
SampleView part_of(SampleView view, const Region& region);

// All of its work is on the first stream.
class SampleStore {
 public:
  SampleStore(const VisibilityInput& input, const FrameMap& frames, std::span<const Recipe> recipes,
              Scheduler& scheduler, SampleBuffers& buffers);

  // What the store, the slots that feed it and one index for each sample take.
  [[nodiscard]] std::size_t memory_bytes() const;
  // Forgets the block, and uploads the tables. Decoding will widen `time_bounds`.
  void start(const UvRange& uv_metres, TimeBounds* time_bounds);

  [[nodiscard]] bool takes_one_block(Range frames) const;
  // Calls `use` for each block that may hold samples of these frames, with the fraction of them
  // that will then have been seen. The first stream must follow any other that reads the block.
  void for_each_block(Range frames, const std::function<void(const SampleView&, double)>& use);

 private:
  [[nodiscard]] std::size_t rows_that_fit(std::size_t channels) const;
  [[nodiscard]] Region with_read_ahead(Region wanted) const;
  void upload_flags();
  void load(const Region& region);
  void decode(const RawRows& raw, std::size_t first_row_in_block);
  [[nodiscard]] SampleView view_of(const Region& region, Range frames) const;

  const VisibilityInput& input_;
  const FrameMap& frames_;
  Scheduler& scheduler_;
  SampleBuffers& buffers_;
  Lane& lane_;
  Region selection_;
  std::size_t row_bytes_ = 0;  // as stored
  std::size_t sample_bytes_;   // as decoded
  std::size_t block_bytes_;
  std::size_t rows_per_slot_;

  Region loaded_;
  const RowChannel* channels_ = nullptr;
  DecodeRows decode_rows_;  // these three describe the whole block
  DecodedSamples decoded_;
  ApplyFlags apply_flags_;
};

}  // namespace uvflow
