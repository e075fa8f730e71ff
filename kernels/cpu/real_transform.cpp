#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/lines.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

void transform_strip(Complex* strip, const RealTransform& op, const LineTransform& transform) {
  const Lines lines(strip_width + 1, op.height);
  for (int y = 0; y < op.height; ++y) {
    const Complex* row = strip + static_cast<std::size_t>(y) * op.pitch;
    prefetch_ahead(row, op.pitch);
    for (int i = 0; i < strip_width; ++i) lines[i + 1][y] = row[i];
  }
  for (int i = 0; i < strip_width; ++i) transform(lines[i + 1], lines[i]);
  for (int y = 0; y < op.height; ++y) {
    Complex* row = strip + static_cast<std::size_t>(y) * op.pitch;
    prefetch_ahead(row, op.pitch);
    for (int i = 0; i < strip_width; ++i) row[i] = lines[i][y];
  }
}

void transform_columns(const RealTransform& op, const LineTransform& transform, ThreadPool& pool) {
  const std::size_t strips = op.pitch / strip_width;
  const std::size_t frame_cells = static_cast<std::size_t>(op.height) * op.pitch;
  for_each_range(pool, op.frame_count * strips, strip_width * op.height,
                 [&](std::size_t first, std::size_t end) {
                   for (std::size_t i = first; i < end; ++i) {
                     Complex* frame = op.half_planes + i / strips * frame_cells;
                     transform_strip(frame + i % strips * strip_width, op, transform);
                   }
                 });
}

void transform_rows(const RealTransform& op, const LineTransform& transform, ThreadPool& pool) {
  const std::size_t rows = static_cast<std::size_t>(op.frame_count) * op.height;
  for_each_range(pool, rows, op.pitch, [&](std::size_t first, std::size_t end) {
    const Lines lines(1, op.pitch);
    for (std::size_t i = first; i < end; ++i) {
      Complex* row = op.half_planes + i * op.pitch;
      // Most rows of a list of CLEAN components are empty, and so are their transforms.
      if (op.forward && is_empty(row, op.pitch)) continue;
      std::copy_n(row, op.pitch, lines[0]);
      transform(lines[0], row);
    }
  });
}

}  // namespace

TwoPasses plan(const RealTransform& op, LineTransforms& transforms) {
  using Kind = LineTransform::Kind;
  return {transforms.get(op.width, op.forward ? Kind::from_real : Kind::to_real),
          transforms.get(op.height, op.forward ? Kind::forward : Kind::backward)};
}

void run(const RealTransform& op, const TwoPasses& passes, ThreadPool& pool) {
  if (op.forward) transform_rows(op, *passes.rows, pool);
  transform_columns(op, *passes.columns, pool);
  if (!op.forward) transform_rows(op, *passes.rows, pool);
}

}  // namespace uvflow::cpu
