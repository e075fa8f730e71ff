#include <algorithm>
#include <atomic>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

// Operations are taken by value in the loops below, so that stores cannot alias their members.

template <CellFormat format>
void fold_row(const Aggregate op, int frame, int ky) {
  Complex* __restrict row = op.half_row(frame, ky);
  // The transform takes the padding along with the last columns.
  std::fill_n(row, op.pitch, Complex{0, 0});
  for (int i = 0; i < op.term_count; ++i) {
    const Aggregate::Term& term = op.terms[i];
    const Complex factor = frame_factor(term, frame);
    int non_finite = 0;
    for (int kx = 0; kx < op.half_width(); ++kx) {
      row[kx] = row[kx] + fold_cell<format>(op, term, factor, frame, kx, ky, non_finite);
    }
    if (term.counts_non_finite && non_finite > 0) {
      std::atomic_ref(op.summaries[frame].non_finite_cells) += non_finite;
    }
  }
}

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

void run(const SumWeights& op, ThreadPool& pool) {
  // Partial sums are added in order, so that the result does not depend on the threads.
  constexpr std::size_t piece = 1 << 16;
  const std::size_t pieces = divide_up(op.cell_count, piece);
  const bool plain = format_of(op.cells) != CellFormat::any;
  std::vector<double> sums(pieces * op.frame_count);
  for_each_range(
      pool, sums.size(), op.cell_count / pieces, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
          const int frame = i / pieces;
          const std::size_t start = i % pieces * piece;
          double sum = 0;
          for (std::size_t cell = start; cell < std::min(start + piece, op.cell_count); ++cell) {
            sum += plain ? read_cell<CellFormat::plain>(op.cells, frame, cell).weight
                         : read_cell<CellFormat::any>(op.cells, frame, cell).weight;
          }
          sums[i] = sum;
        }
      });
  for (std::size_t i = 0; i < sums.size(); ++i) op.totals[i / pieces] += sums[i];
}

void run(const Aggregate& op, ThreadPool& pool) {
  const CellFormat format = format_of(op);
  const std::size_t rows = static_cast<std::size_t>(op.frame_count) * op.y.size;
  for_each_range(pool, rows, op.x.size, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const int frame = i / op.y.size;
      const int ky = i % op.y.size;
      switch (format) {
        case CellFormat::packed: fold_row<CellFormat::packed>(op, frame, ky); break;
        case CellFormat::plain: fold_row<CellFormat::plain>(op, frame, ky); break;
        case CellFormat::any: fold_row<CellFormat::any>(op, frame, ky); break;
      }
    }
  });
}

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
