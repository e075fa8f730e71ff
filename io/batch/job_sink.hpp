#pragma once

#include "io/batch/job.hpp"

namespace uvflow {

// Writes a job's cube, or its slice of one. It ends the job if the run stops, and publishes nothing
// from an input that changed while it was read.
class JobSink final : public ImageSink {
 public:
  // A slice's tally is left in `part`. All three outlive the sink.
  JobSink(const Job& job, const JobContext& context, CubePart& part)
      : job_(job), context_(context), part_(part), cube_(job.cube) {}

  [[nodiscard]] ByteOrder byte_order() const override { return cube_.byte_order(); }
  [[nodiscard]] bool takes_pieces(Product product) const override {
    return cube_.takes_pieces(product);
  }
  void begin(const CubeShape& shape) override;
  void write_piece(const ImageBatch& batch, std::size_t first_pixel) override;
  void write(const ImageBatch& batch) override;
  void finish() override;

 private:
  [[nodiscard]] ImageBatch placed(ImageBatch batch) const;

  const Job& job_;
  const JobContext& context_;
  CubePart& part_;
  FitsCubeSink cube_;
};

}  // namespace uvflow
