#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/cpu/columns.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/lines.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

CellValues values_in(const Column<float>& column) {
  return {reinterpret_cast<const std::byte*>(column.data()), sizeof(float)};
}

// Calls use(i, cell) for the cells from `first` on, which must be evenly spaced.
template <typename Use>
void for_each_cell(const PlaneCells& cells, int frame, std::size_t first, int count,
                   const Use& use) {
  const bool plain = format_of(cells) != CellFormat::any;
  Column<float> real, imaginary, weight{};
  for (int start = 0; start < count; start += column_length) {
    const int length = std::min(column_length, count - start);
    const auto fill = [&](Column<float>& column, const CellValues& values) {
      unpack(values.in_rows(frame, first + start), values.cell_stride, values.encoding, plain,
             length, column.data());
    };
    fill(real, cells.real);
    fill(imaginary, cells.imaginary);
    if (cells.weight.first != nullptr) fill(weight, cells.weight);
    PlaneCells unpacked{values_in(real), values_in(imaginary), values_in(weight)};
    for (int i = 0; i < length; ++i) use(start + i, read_cell<CellFormat::plain>(unpacked, 0, i));
  }
}

// The values are read too, since a cell that is not finite has no weight.
double sum_weights(const PlaneCells& cells, int frame, std::size_t first, std::size_t end) {
  std::array<double, column_length> sums{};
  const std::size_t used = std::min(sums.size(), end - first);
  const std::size_t row_cells =
      std::max({cells.real.row_cells, cells.imaginary.row_cells, cells.weight.row_cells});
  while (first < end) {
    const std::size_t row_left = row_cells == 0 ? end : row_cells - first % row_cells;
    const int count = std::min<std::size_t>({column_length, row_left, end - first});
    for_each_cell(cells, frame, first, count, [&](int i, Cell cell) { sums[i] += cell.weight; });
    first += count;
  }
  return std::accumulate(sums.begin(), sums.begin() + used, 0.0);
}

void note_non_finite(const Aggregate& op, const Aggregate::Term& term, int frame, int count) {
  if (term.counts_non_finite && count > 0)
    std::atomic_ref(op.summaries[frame].non_finite_cells) += count;
}

// Combines the terms' rows, in the plane's own order.
void sum_terms(const Aggregate& op, int frame, int row, Complex* __restrict sums) {
  std::fill_n(sums, op.x.size, Complex{0, 0});
  if (row >= op.stored_rows) return;
  for (const Aggregate::Term& term : std::span(op.terms, op.term_count)) {
    const Complex factor = frame_factor(term, frame);
    const Complex value_factor = op.of_weights ? Complex{0, 0} : factor;
    const Complex weight_factor = op.of_weights ? factor : Complex{0, 0};
    int finite = 0;
    for_each_cell(term.cells, frame, static_cast<std::size_t>(row) * op.x.size, op.x.size,
                  [&](int i, Cell cell) {
                    assign(sums[i],
                           sums[i] + value_factor * cell.value + weight_factor * cell.weight);
                    finite += static_cast<int>(cell.finite);
                  });
    note_non_finite(op, term, frame, op.x.size - finite);
  }
}

// G(kx, ky) and G(-kx, ky), for each kx of the half plane.
struct HalfRows {
  Complex* direct;
  Complex* mirrored;

  void read(const Aggregate& op, int frame, int ky, Complex* scratch) const {
    sum_terms(op, frame, op.y.cell(ky), scratch);
    // With the row twice over, either half runs from the origin without a wrap.
    std::copy_n(scratch, op.x.size, scratch + op.x.size);
    const Complex* origin = scratch + op.x.origin;
    std::copy_n(origin, op.half_width(), op.x.direction > 0 ? direct : mirrored);
    Complex* __restrict falling = op.x.direction > 0 ? mirrored : direct;
    for (int kx = 0, width = op.half_width(), size = op.x.size; kx < width; ++kx)
      copy(origin[size - kx], falling[kx]);
  }
};

void fold(const Aggregate& op, const HalfRows& own, const HalfRows& opposite,
          Complex* __restrict row) {
  const int width = op.half_width();
  for (int kx = 0; kx < width; ++kx) assign(row[kx], own.direct[kx] + conj(opposite.mirrored[kx]));
  // The transform takes the padding along with the last columns.
  std::fill(row + width, row + op.pitch, Complex{0, 0});
}

// Rows ky and -ky are made from the same two rows of the plane.
void fold_rows(const Aggregate& op, int frame, int ky) {
  const Lines lines(5, 2 * op.x.size);
  const HalfRows own{lines[1], lines[2]};
  const HalfRows opposite{lines[3], lines[4]};
  const int opposite_ky = wrap(-ky, op.y.size);
  own.read(op, frame, ky, lines[0]);
  if (opposite_ky == ky) return fold(op, own, own, op.half_row(frame, ky));
  opposite.read(op, frame, opposite_ky, lines[0]);
  fold(op, own, opposite, op.half_row(frame, ky));
  fold(op, opposite, own, op.half_row(frame, opposite_ky));
}

// For rows that are too short to repay copying.
template <CellFormat format>
void fold_singly(const Aggregate op, int frame) {
  std::fill_n(op.half_row(frame, 0), op.y.size * op.pitch, Complex{0, 0});
  for (const Aggregate::Term& term : std::span(op.terms, op.term_count)) {
    const Complex factor = frame_factor(term, frame);
    int non_finite = 0;
    for (int ky = 0; ky < op.y.size; ++ky) {
      Complex* __restrict row = op.half_row(frame, ky);
      for (int kx = 0; kx < op.half_width(); ++kx) {
        row[kx] = row[kx] + fold_cell<format>(op, term, factor, frame, kx, ky, non_finite);
      }
    }
    note_non_finite(op, term, frame, non_finite);
  }
}

void fold_singly(const Aggregate& op, int frame) {
  switch (format_of(op)) {
    case CellFormat::packed: return fold_singly<CellFormat::packed>(op, frame);
    case CellFormat::plain: return fold_singly<CellFormat::plain>(op, frame);
    case CellFormat::any: return fold_singly<CellFormat::any>(op, frame);
  }
}

}  // namespace

void run(const SumWeights& op, ThreadPool& pool) {
  // Partial sums are added in order, so that the result does not depend on the threads.
  constexpr std::size_t piece = 1 << 16;
  const std::size_t pieces = divide_up(op.cell_count, piece);
  std::vector<double> sums(pieces * op.frame_count);
  for_each_range(
      pool, sums.size(), op.cell_count / pieces, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
          const std::size_t start = i % pieces * piece;
          sums[i] =
              sum_weights(op.cells, i / pieces, start, std::min(start + piece, op.cell_count));
        }
      });
  for (std::size_t i = 0; i < sums.size(); ++i) op.totals[i / pieces] += sums[i];
}

void run(const Aggregate& op, ThreadPool& pool) {
  if (op.x.size < 2 * least_vector_length) {
    const auto fold_range = [&](std::size_t first, std::size_t end) {
      for (std::size_t frame = first; frame < end; ++frame) fold_singly(op, frame);
    };
    return for_each_range(pool, op.frame_count, op.x.size * op.y.size, fold_range);
  }
  const std::size_t pairs = op.y.size / 2 + 1;
  for_each_range(pool, op.frame_count * pairs, 2 * op.x.size,
                 [&](std::size_t first, std::size_t end) {
                   for (std::size_t i = first; i < end; ++i) fold_rows(op, i / pairs, i % pairs);
                 });
}

}  // namespace uvflow::cpu
