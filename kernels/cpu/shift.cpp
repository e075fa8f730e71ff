#include <atomic>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

// The operation is taken by value, so that stores cannot alias its members.
void shift_row(const Shift op, int frame, int y, const float* __restrict column_corrections) {
  const float gain = frame_gain(op, frame);
  const float row_correction = op.y.correction_at(y);
  const float* earlier = op.earlier != nullptr ? op.earlier_row(frame, y) : nullptr;
  float* pixels = op.image_row(frame, y);
  // The wrap cuts a row in two, and each piece is contiguous.
  for (const auto& [first, end] : {std::pair{0, op.x.offset}, std::pair{op.x.offset, op.x.size}}) {
    const float* source = op.source_row(frame, y) + op.x.element(first) - first;
#pragma GCC ivdep
    for (int x = first; x < end; ++x) {
      const float sum = source[x] * column_corrections[x] * row_correction;
      pixels[x] = finish_pixel(op, earlier != nullptr ? sum + earlier[x] : sum, gain, x, y);
    }
  }
  if (!sums_bits(op)) return;
  unsigned long long bits = 0;
  for (int x = 0; x < op.x.size; ++x) bits += bits_of_stored(pixels[x]);
  std::atomic_ref(op.summaries[frame].pixel_bits) += bits;
}

}  // namespace

void run(const Shift& op, ThreadPool& pool) {
  std::vector<float> column_corrections(op.x.size);
  for (int x = 0; x < op.x.size; ++x) column_corrections[x] = op.x.correction_at(x);
  const std::size_t rows = static_cast<std::size_t>(op.frame_count) * op.y.size;
  for_each_range(pool, rows, op.x.size, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      shift_row(op, i / op.y.size, i % op.y.size, column_corrections.data());
    }
  });
  for (int frame = 0; op.summaries != nullptr && frame < op.frame_count; ++frame) {
    op.summaries[frame].weight_sum = frame_weight(op, frame);
  }
}

}  // namespace uvflow::cpu
