#include <algorithm>
#include <vector>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

constexpr int strip_width = 8;  // the columns that share a cache line

// Aligned lines that a thread keeps from task to task. One user at a time; contents are undefined.
class Lines {
 public:
  Lines(int count, int length) : blocks_per_line_(divide_up(length, strip_width) | 1) {
    // An odd number of cache lines keeps neighbouring lines out of each other's cache sets.
    thread_local std::vector<Block> storage;
    storage.resize(std::max(storage.size(), static_cast<std::size_t>(count) * blocks_per_line_));
    first_ = storage.data();
  }

  Complex* operator[](int line) const {
    return reinterpret_cast<Complex*>(first_ + line * blocks_per_line_);
  }

 private:
  struct alignas(64) Block {
    Complex values[strip_width];
  };

  std::size_t blocks_per_line_;
  Block* first_;
};

// Rows are too far apart for the hardware to see the pattern.
void prefetch_ahead(const Complex* row, std::size_t pitch) { __builtin_prefetch(row + 12 * pitch); }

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

bool is_empty(const Complex* row, int length) {
  const auto* values = reinterpret_cast<const float*>(row);
  constexpr int block = 64;
  for (int first = 0; first < 2 * length; first += block) {
    int occupied = 0;
    for (int i = first; i < std::min(first + block, 2 * length); ++i) occupied |= values[i] != 0;
    if (occupied != 0) return false;
  }
  return true;
}

// Transforms each occupied row, and leaves the image's pixels at its start, in order.
std::vector<char> transform_rows(const StackLayers& op, const LineTransform& transform,
                                 ThreadPool& pool) {
  const int length = op.layout.column.size;
  std::vector<char> occupied(static_cast<std::size_t>(op.frame_count) * op.layout.layer_count *
                             op.layout.stored_rows);
  for_each_range(pool, occupied.size(), length, [&](std::size_t first, std::size_t end) {
    const Lines lines(1, length);
    const int below = op.height / 2;
    for (std::size_t index = first; index < end; ++index) {
      Complex* row = op.grid + index * length;
      occupied[index] = static_cast<char>(!is_empty(row, length));
      if (occupied[index] == 0) continue;
      transform(row, lines[0]);
      std::copy_n(lines[0] + op.row_element(0), below, row);
      std::copy_n(lines[0], op.height - below, row + below);
    }
  });
  return occupied;
}

// Finishes `strip_width` rows of one image while they are in the cache.
class StripStacker {
 public:
  StripStacker(const StackLayers& op, int frame, int first_y)
      : op_(op),
        frame_(frame),
        first_y_(first_y),
        count_(std::min(strip_width, op.height - first_y)),
        lines_(4 * strip_width + 1, op.layout.row.size) {
    for (int i = 0; i < count_; ++i) {
      std::fill_n(sum(i), op.width, Complex{0, 0});
      fill_screen(i);
    }
  }

  // Layers come last first, for Horner's rule.
  void add_layer(int layer, const std::vector<char>& occupied, const LineTransform& transform) {
    const GridLayout& layout = op_.layout;
    const std::size_t first_row =
        (static_cast<std::size_t>(frame_) * layout.layer_count + layer) * layout.stored_rows;
    for (int i = 0; i < strip_width; ++i) std::fill_n(column(i), layout.row.size, Complex{0, 0});
    for (int row = 0; row < layout.stored_rows; ++row) {
      if (occupied[first_row + row] == 0) continue;
      const Complex* cells = op_.grid + (first_row + row) * layout.column.size + first_y_;
      prefetch_ahead(cells, layout.column.size);
      const int frequency = wrap(row + layout.row.first_frequency, layout.row.size);
      for (int i = 0; i < strip_width; ++i) column(i)[frequency] = cells[i];
    }
    const int left = op_.width / 2;
    for (int i = 0; i < count_; ++i) {
      transform(column(i), transformed());
      horner_step(sum(i), step(i), transformed() + op_.column_element(0), left);
      horner_step(sum(i) + left, step(i) + left, transformed(), op_.width - left);
    }
  }

  void store() const {
    for (int i = 0; i < count_; ++i) {
      float* __restrict pixels =
          op_.images + (static_cast<std::size_t>(frame_) * op_.height + first_y_ + i) * op_.width;
      if (!op_.accumulate) std::fill_n(pixels, op_.width, 0.0F);
      const Complex* sums = sum(i);
      const Complex* firsts = first(i);
      for (int x = 0; x < op_.width; ++x) pixels[x] += (firsts[x] * sums[x]).re;
    }
  }

 private:
  static void horner_step(Complex* __restrict sums, const Complex* __restrict steps,
                          const Complex* __restrict terms, int count) {
    for (int x = 0; x < count; ++x) {
      const Complex next = sums[x] * steps[x] + terms[x];
      sums[x].re = next.re;
      sums[x].im = next.im;
    }
  }

  // The screen is symmetric about the centre, so only its left half is worked out.
  void fill_screen(int i) {
    const StackLayers op = op_;
    const int y = first_y_ + i;
    Complex* __restrict firsts = first(i);
    Complex* __restrict steps = step(i);
    const int centre = op.width / 2;
#pragma GCC ivdep
    for (int x = 0; x <= centre; ++x) {
      const Screen screen = screen_at(op, x, y);
      firsts[x].re = screen.first.re;
      firsts[x].im = screen.first.im;
      steps[x].re = screen.step.re;
      steps[x].im = screen.step.im;
    }
    for (int x = centre + 1; x < op.width; ++x) {
      firsts[x] = firsts[2 * centre - x];
      steps[x] = steps[2 * centre - x];
    }
  }

  [[nodiscard]] Complex* column(int i) const { return lines_[i]; }
  [[nodiscard]] Complex* sum(int i) const { return lines_[strip_width + i]; }
  [[nodiscard]] Complex* first(int i) const { return lines_[2 * strip_width + i]; }
  [[nodiscard]] Complex* step(int i) const { return lines_[3 * strip_width + i]; }
  [[nodiscard]] Complex* transformed() const { return lines_[4 * strip_width]; }

  const StackLayers& op_;
  int frame_, first_y_, count_;
  Lines lines_;
};

}  // namespace

TwoPasses plan(const RealTransform& op, LineTransforms& transforms) {
  return {transforms.get(op.width, LineTransform::Output::real),
          transforms.get(op.height, LineTransform::Output::complex)};
}

TwoPasses plan(const StackLayers& op, LineTransforms& transforms) {
  return {transforms.get(op.layout.column.size, LineTransform::Output::complex),
          transforms.get(op.layout.row.size, LineTransform::Output::complex)};
}

void run(const RealTransform& op, const TwoPasses& passes, ThreadPool& pool) {
  const std::size_t strips = op.pitch / strip_width;
  const std::size_t frame_cells = static_cast<std::size_t>(op.height) * op.pitch;
  for_each_range(pool, op.frame_count * strips, strip_width * op.height,
                 [&](std::size_t first, std::size_t end) {
                   for (std::size_t i = first; i < end; ++i) {
                     Complex* frame = op.half_planes + i / strips * frame_cells;
                     transform_strip(frame + i % strips * strip_width, op, *passes.columns);
                   }
                 });
  for_each_range(pool, static_cast<std::size_t>(op.frame_count) * op.height, op.pitch,
                 [&](std::size_t first, std::size_t end) {
                   const Lines lines(1, op.pitch);
                   for (std::size_t i = first; i < end; ++i) {
                     Complex* row = op.half_planes + i * op.pitch;
                     std::copy_n(row, op.pitch, lines[0]);
                     (*passes.rows)(lines[0], reinterpret_cast<float*>(row));
                   }
                 });
}

void run(const StackLayers& op, const TwoPasses& passes, ThreadPool& pool) {
  const std::vector<char> occupied = transform_rows(op, *passes.rows, pool);
  const std::size_t strips = divide_up(op.height, strip_width);
  for_each_range(pool, op.frame_count * strips, strip_width * op.layout.row.size,
                 [&](std::size_t first, std::size_t end) {
                   for (std::size_t i = first; i < end; ++i) {
                     StripStacker stacker(op, i / strips, i % strips * strip_width);
                     for (int layer = op.layout.layer_count - 1; layer >= 0; --layer) {
                       stacker.add_layer(layer, occupied, *passes.columns);
                     }
                     stacker.store();
                   }
                 });
}

}  // namespace uvflow::cpu
