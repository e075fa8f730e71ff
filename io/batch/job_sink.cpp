#include "io/batch/job_sink.hpp"

#include "io/batch/resume.hpp"
#include "io/batch/slices.hpp"

namespace uvflow {

void JobSink::begin(const CubeShape& shape) {
  cube_.begin(job_.slice ? whole_shape(shape, *job_.slice) : shape);
}

ImageBatch JobSink::placed(ImageBatch batch) const {
  context_.checkpoint();
  if (job_.slice) batch.first_frame += job_.slice->frames.first;
  return batch;
}

void JobSink::write_piece(const ImageBatch& batch, std::size_t first_pixel) {
  cube_.write_piece(placed(batch), first_pixel);
}

void JobSink::write(const ImageBatch& batch) { cube_.write(placed(batch)); }

void JobSink::finish() {
  require_unchanged(context_.inputs[job_.id.first], job_.input_stamp);
  if (!job_.slice) return cube_.finish();
  part_.tally = cube_.hand_over();
}

}  // namespace uvflow
