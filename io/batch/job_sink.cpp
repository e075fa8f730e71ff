#include "io/batch/job_sink.hpp"

#include "io/batch/resume.hpp"
#include "io/batch/slices.hpp"

namespace uvflow {

void JobSink::begin(const CubeShape& shape) {
  cube_.begin(job_.slice ? whole_shape(shape, *job_.slice) : shape);
}

void JobSink::write(const ImageBatch& batch) {
  context_.checkpoint();
  ImageBatch placed = batch;
  if (job_.slice) placed.first_frame += job_.slice->frames.first;
  cube_.write(placed);
}

void JobSink::finish() {
  require_unchanged(context_.inputs[job_.id.first], job_.input_stamp);
  if (!job_.slice) return cube_.finish();
  part_.tally = cube_.hand_over();
}

}  // namespace uvflow
