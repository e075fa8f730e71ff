// From uv planes to the Hermitian half plane that a complex-to-real transform takes.
#pragma once

#include "kernels/encoding.hpp"
#include "kernels/polynomial.hpp"

namespace uvflow {

// One number of every cell, in a batch of planes.
struct CellValues {
  const std::byte* first = nullptr;
  std::size_t cell_stride = 0;  // bytes
  std::size_t frame_stride = 0;
  Encoding encoding;
  std::size_t row_cells = 0;  // zero unless rows are padded or interleaved
  std::size_t row_stride = 0;

  [[nodiscard]] UVFLOW_INLINE const std::byte* at(int frame, std::size_t cell) const {
    return first + frame * frame_stride + cell * cell_stride;
  }
  [[nodiscard]] UVFLOW_INLINE const std::byte* in_rows(int frame, std::size_t cell) const {
    if (row_cells == 0) return at(frame, cell);
    return at(frame, cell % row_cells) + cell / row_cells * row_stride;
  }
};

// Kernels are compiled once for each, so that the usual inputs pay for no generality.
enum class CellFormat : std::uint8_t {
  packed,  // adjacent float32 real and imaginary parts, and no weight
  plain,   // aligned, unscaled float32, in evenly spaced cells
  any,
};

struct PlaneCells {
  CellValues real, imaginary;
  CellValues weight;  // `first` is null for planes without weights
};

struct Cell {
  Complex value;
  float weight;
  bool finite;  // if not, the cell counts as empty
};

inline CellFormat format_of(const PlaneCells& cells) {
  const auto is_plain = [](const CellValues& values, std::size_t alignment) {
    const auto address = reinterpret_cast<std::uintptr_t>(values.first);
    return values.encoding.is_plain_float() && values.row_cells == 0 &&
           (address | values.cell_stride | values.frame_stride) % alignment == 0;
  };
  if (!is_plain(cells.real, 4) || !is_plain(cells.imaginary, 4) || !is_plain(cells.weight, 4)) {
    return CellFormat::any;
  }
  const bool packed = cells.weight.first == nullptr && is_plain(cells.real, 8) &&
                      cells.real.cell_stride == 8 && cells.imaginary.first == cells.real.first + 4;
  return packed ? CellFormat::packed : CellFormat::plain;
}

template <bool plain>
UVFLOW_INLINE float read_number(const CellValues& values, int frame, std::size_t index) {
  return decode_float<plain>(plain ? values.at(frame, index) : values.in_rows(frame, index),
                             values.encoding);
}

template <CellFormat format>
UVFLOW_INLINE Cell read_cell(const PlaneCells& cells, int frame, std::size_t index) {
  Complex value;
  float weight = 0;
  if constexpr (format == CellFormat::packed) {
    const Complex stored = reinterpret_cast<const Complex*>(cells.real.at(frame, 0))[index];
    const ByteOrder order = cells.real.encoding.order;
    value = {reorder(stored.re, order), reorder(stored.im, order)};
  } else {
    constexpr bool plain = format == CellFormat::plain;
    value = {read_number<plain>(cells.real, frame, index),
             read_number<plain>(cells.imaginary, frame, index)};
    if (cells.weight.first != nullptr) weight = read_number<plain>(cells.weight, frame, index);
  }
  const bool finite = is_finite(value.re) && is_finite(value.im) && is_finite(weight);
  return {{finite ? value.re : 0, finite ? value.im : 0}, finite ? weight : 0, finite};
}

// Adds each plane's weights to its total.
struct SumWeights {
  PlaneCells cells;
  std::size_t cell_count = 0;
  int frame_count = 0;
  double* totals = nullptr;
};

// What comes back to the host with each image.
struct FrameSummary {
  double weight_sum;
  unsigned long long non_finite_cells;  // the type that CUDA's atomics take
  unsigned long long pixel_bits;  // the sum of their bit patterns, if they are sent big-endian
};

// Frequency k of the transform is the plane's cell (origin + direction × k) mod size.
struct FrequencyAxis {
  int size = 0;
  int origin = 0;  // in [0, size)
  int direction = 1;

  [[nodiscard]] UVFLOW_INLINE int cell(int k) const { return wrap(origin + direction * k, size); }
};

// Re-centres one or two correlations, combines them, and folds the result to
// H(k) = (G(k) + conj G(-k)) / 2, whose transform is the real part of G's.
struct Aggregate {
  struct Term {
    PlaneCells cells;
    Complex factor{1, 0};
    const double* weight_totals = nullptr;  // one a frame, to divide by; may be null
    bool counts_non_finite = false;         // true for one use of each plane
  };

  FrequencyAxis x, y;
  int stored_rows = 0;  // rows from here on are empty, and not in memory
  int frame_count = 1;
  int term_count = 1;
  Term terms[2];
  bool quarters = false;    // see split_into_quarters
  bool of_weights = false;  // for a PSF
  bool centres = false;     // so that the transform needs no shift; on a GPU, for even sizes

  Complex* half_planes = nullptr;  // [frame][y.size][pitch]
  int pitch = 0;
  FrameSummary* summaries = nullptr;

  [[nodiscard]] UVFLOW_INLINE int half_width() const { return x.size / 2 + 1; }
  [[nodiscard]] UVFLOW_INLINE Complex* half_row(int frame, int ky) const {
    return half_planes + (static_cast<std::size_t>(frame) * y.size + ky) * pitch;
  }
};

inline CellFormat format_of(const Aggregate& op) {
  const CellFormat first = format_of(op.terms[0].cells);
  const CellFormat last = format_of(op.terms[op.term_count - 1].cells);
  return first > last ? first : last;
}

// An empty plane gives zeros, which the shift blanks: NaN could spread within a batched transform.
UVFLOW_INLINE Complex frame_factor(const Aggregate::Term& term, int frame) {
  if (term.weight_totals == nullptr) return term.factor * 0.5F;
  const auto total = static_cast<float>(term.weight_totals[frame]);
  return term.factor * (total > 0 ? 0.5F / total : 0);
}

template <CellFormat format>
UVFLOW_INLINE Cell cell_at(const Aggregate& op, const Aggregate::Term& term, int frame, int kx,
                           int ky) {
  // An empty row reads the last one and drops it, as a branch would hold later loads back.
  const int row = op.y.cell(ky);
  const std::size_t first = static_cast<std::size_t>(lesser(row, op.stored_rows - 1)) * op.x.size;
  Cell cell = read_cell<format>(term.cells, frame, first + op.x.cell(kx));
  if (row >= op.stored_rows) cell.value = {0, 0};
  if (format != CellFormat::packed && op.of_weights) cell.value = {cell.weight, 0};
  return cell;
}

// One term's share of H(kx, ky).
template <CellFormat format>
UVFLOW_INLINE Complex fold_cell(const Aggregate& op, const Aggregate::Term& term, Complex factor,
                                int frame, int kx, int ky, int& non_finite) {
  const Cell direct = cell_at<format>(op, term, frame, kx, ky);
  const Cell mirror = cell_at<format>(op, term, frame, -kx, -ky);
  // The DC and Nyquist columns mirror onto themselves, so their cells are met twice.
  const bool mirror_is_new = kx != 0 && 2 * kx != op.x.size;
  non_finite +=
      static_cast<int>(!direct.finite) + static_cast<int>(!mirror.finite && mirror_is_new);
  return factor * direct.value + conj(factor * mirror.value);
}

// The first step of the transform along y, for rows ky + j × height / 4. Quarter r of the plane is
// then a half plane of its own, whose transform is rows r, r + 4, r + 8... of the image. A GPU
// transforms those short columns in one pass through memory, and long ones in two or slowly.
UVFLOW_INLINE void split_into_quarters(Complex (&cells)[4], int ky, int height) {
  const Complex even_sum = cells[0] + cells[2];
  const Complex even_difference = cells[0] + cells[2] * -1;
  const Complex odd_sum = cells[1] + cells[3];
  const Complex turned_odd_difference{cells[3].im - cells[1].im, cells[1].re - cells[3].re};
  const Complex twiddle = phasor(static_cast<float>(ky) / static_cast<float>(height));
  const Complex squared = twiddle * twiddle;
  cells[0] = even_sum + odd_sum;
  cells[1] = (even_difference + turned_odd_difference) * twiddle;
  cells[2] = (even_sum + odd_sum * -1) * squared;
  cells[3] = (even_difference + turned_odd_difference * -1) * (squared * twiddle);
}

// Unnormalised, and in place unless `images` is set. In place, a real row has 2 × pitch floats.
struct RealTransform {
  Complex* half_planes = nullptr;
  int width = 0;
  int height = 0;
  int pitch = 0;
  int frame_count = 1;
  bool forward = false;  // from real, with exp(-i); otherwise to real, with exp(+i)

  float* images = nullptr;      // on a GPU only; aligned as a Complex
  std::size_t image_pitch = 0;  // floats from one row to the next
  std::size_t image_stride = 0;
};

}  // namespace uvflow
