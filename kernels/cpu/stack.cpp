#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/lines.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

// Some adjacent rows of a layer. Between the two passes they hold the image's pixels in order from
// their start, and interleaved, so that a strip of columns is read in long pieces.
struct RowGroup {
  Complex* cells;
  int first_row, row_count;

  // Counting through every frame and layer.
  RowGroup(const StackLayers& op, std::size_t layer, int index)
      : cells(op.grid + layer * op.layout.layer_cells() +
              static_cast<std::size_t>(index) * strip_width * op.layout.column.size),
        first_row(index * strip_width),
        row_count(std::min(strip_width, op.layout.stored_rows - first_row)) {}

  [[nodiscard]] Complex* pixel(int y) const { return cells + y * row_count; }

  // Calls move(cell, its place in `lines`) for every pixel. In a line, they wrap around its start.
  template <typename Move>
  void for_each_pixel(const StackLayers& op, const Lines& lines, const Move& move) const {
    const auto visit = [&](auto rows) {
      for (const auto& [first, end] : {std::pair{0, op.height / 2}, {op.height / 2, op.height}}) {
        const int offset = op.row_element(first) - first;
#pragma GCC ivdep
        for (int y = first; y < end; ++y) {
          for (int row = 0; row < rows; ++row) move(cells[y * rows + row], lines[row][y + offset]);
        }
      }
    };
    row_count == strip_width ? visit(std::integral_constant<int, strip_width>{}) : visit(row_count);
  }
};

int groups_per_layer(const StackLayers& op) {
  return divide_up(op.layout.stored_rows, strip_width);
}

std::size_t group_count(const StackLayers& op) {
  return static_cast<std::size_t>(op.frame_count) * op.layout.layer_count * groups_per_layer(op);
}

// Calls step(group, its index, a line of scratch for each row) for every group of the grid.
template <typename Step>
void for_each_group(const StackLayers& op, ThreadPool& pool, const Step& step) {
  const int length = op.layout.column.size;
  for_each_range(pool, group_count(op), strip_width * length,
                 [&](std::size_t first, std::size_t end) {
                   const Lines lines(strip_width, length);
                   for (std::size_t index = first; index < end; ++index)
                     step(RowGroup(op, index / groups_per_layer(op), index % groups_per_layer(op)),
                          index, lines);
                 });
}

// `strip_width` rows of one image, taken through every layer while they are in the cache.
class Strip {
 public:
  Strip(const StackLayers& op, std::size_t index, const LineTransform& transform)
      : op_(op),
        transform_(transform),
        frame_(index / divide_up(op.height, strip_width)),
        first_y_(index % divide_up(op.height, strip_width) * strip_width),
        count_(std::min(strip_width, op.height - first_y_)),
        left_(op.width / 2),
        lines_(4 * strip_width + 1, op.layout.row.size) {}

  void stack(const std::vector<char>& occupied) const {
    for (int i = 0; i < count_; ++i) {
      fill_screen(i);
      std::fill_n(sum(i), op_.width, Complex{0, 0});
    }
    for (int layer = op_.layout.layer_count - 1; layer >= 0; --layer) {
      read_columns(layer, occupied);
      for (int i = 0; i < count_; ++i) {
        transform_(column(i), spare());
        horner_step(sum(i), step(i), spare() + op_.column_element(0), left_);
        horner_step(sum(i) + left_, step(i) + left_, spare(), op_.width - left_);
      }
    }
    for (int i = 0; i < count_; ++i) {
      float* __restrict pixels = op_.images + (frame_ * op_.height + first_y_ + i) * op_.width;
      if (!op_.accumulate) std::fill_n(pixels, op_.width, 0.0F);
      const Complex* sums = sum(i);
      const Complex* firsts = first(i);
      for (int x = 0; x < op_.width; ++x) pixels[x] += (firsts[x] * sums[x]).re;
    }
  }

  void unstack(const UnstackLayers& op) const {
    const int length = op_.layout.row.size;
    std::array<bool, strip_width> has_flux{};
    for (int i = 0; i < count_; ++i) {
      std::fill_n(column(i), length, Complex{0, 0});
      const float* model = op.models + (frame_ * op_.height + first_y_ + i) * op_.width;
      has_flux[i] = std::any_of(model, model + op_.width, [](float flux) { return flux != 0; });
      if (!has_flux[i]) continue;
      fill_screen(i);
      for (int x = 0; x < op_.width; ++x)
        first(i)[x] = first(i)[x] * op.corrected(frame_, x, first_y_ + i);
    }
    std::fill_n(spare(), length, Complex{0, 0});
    for (int layer = 0; layer < op_.layout.layer_count; ++layer) {
      for (int i = 0; i < count_; ++i) {
        if (!has_flux[i]) continue;
        take_term(first(i), step(i), spare() + op_.column_element(0), left_);
        take_term(first(i) + left_, step(i) + left_, spare(), op_.width - left_);
        transform_(spare(), column(i));
      }
      for (int index = 0; index < groups_per_layer(op_); ++index) {
        for_each_piece(layer, index, [](Complex* cells, const Complex* line, auto count) {
          memcpy(cells, line, count * sizeof(Complex));
        });
      }
    }
  }

 private:
  static void horner_step(Complex* __restrict sums, const Complex* __restrict steps,
                          const Complex* __restrict terms, int count) {
    for (int x = 0; x < count; ++x) assign(sums[x], sums[x] * steps[x] + terms[x]);
  }

  static void take_term(Complex* __restrict terms, const Complex* __restrict steps,
                        Complex* __restrict taken, int count) {
    std::copy_n(terms, count, taken);
    for (int x = 0; x < count; ++x) assign(terms[x], terms[x] * steps[x]);
  }

  // Calls move(the group's cells, their place in a column, how many) over the strip.
  template <typename Move>
  void for_each_piece(int layer, int index, const Move& move) const {
    const RowGroup group(op_, frame_ * op_.layout.layer_count + layer, index);
    const int frequency = op_.layout.row_frequency(group.first_row);
    constexpr int groups_ahead = 4;  // enough to cover the wait for memory
    const int before_wrap = std::min(op_.layout.row.size - frequency, group.row_count);
    for (int i = 0; i < count_; ++i) {
      Complex* cells = group.pixel(first_y_ + i);
      __builtin_prefetch(cells + groups_ahead * strip_width * op_.layout.column.size);
      if (before_wrap == strip_width) {
        move(cells, column(i) + frequency, std::integral_constant<int, strip_width>{});
      } else {
        move(cells, column(i) + frequency, before_wrap);
        move(cells + before_wrap, column(i), group.row_count - before_wrap);
      }
    }
  }

  // Rows that are not stored stay zero from the first layer read.
  void read_columns(int layer, const std::vector<char>& occupied) const {
    const GridLayout& layout = op_.layout;
    const bool is_first = layer == layout.layer_count - 1;
    for (int i = 0; i < count_ && is_first; ++i)
      std::fill_n(column(i), layout.row.size, Complex{0, 0});
    const int groups = groups_per_layer(op_);
    const char* own = &occupied[(frame_ * layout.layer_count + layer) * groups];
    for (int index = 0; index < groups; ++index) {
      if (own[index] != 0) {
        for_each_piece(layer, index, [](const Complex* cells, Complex* line, auto count) {
          memcpy(line, cells, count * sizeof(Complex));
        });
      } else if (!is_first && own[groups + index] != 0) {
        for_each_piece(layer, index, [](const Complex* /*cells*/, Complex* line, auto count) {
          std::fill_n(line, int{count}, Complex{0, 0});
        });
      }
    }
  }

  // Unless it is tilted the screen is symmetric, and only its left half is worked out.
  void fill_screen(int i) const {
    const StackLayers op = op_;
    const int y = first_y_ + i;
    const int centre = left_;
    const int last = op.tilt_x == 0 ? centre : op.width - 1;
    Complex* __restrict firsts = first(i);
    Complex* __restrict steps = step(i);
#pragma GCC ivdep
    for (int x = 0; x <= last; ++x) {
      const Screen screen = screen_at(op, x, y);
      assign(firsts[x], screen.first);
      assign(steps[x], screen.step);
    }
    for (int x = last + 1; x < op.width; ++x) {
      firsts[x] = firsts[2 * centre - x];
      steps[x] = steps[2 * centre - x];
    }
  }

  [[nodiscard]] Complex* column(int i) const { return lines_[i]; }
  [[nodiscard]] Complex* sum(int i) const { return lines_[strip_width + i]; }
  [[nodiscard]] Complex* first(int i) const { return lines_[2 * strip_width + i]; }
  [[nodiscard]] Complex* step(int i) const { return lines_[3 * strip_width + i]; }
  [[nodiscard]] Complex* spare() const { return lines_[4 * strip_width]; }

  const StackLayers& op_;
  const LineTransform& transform_;
  std::size_t frame_;
  int first_y_, count_, left_;
  Lines lines_;
};

template <typename Use>
void for_each_strip(const StackLayers& op, const TwoPasses& passes, ThreadPool& pool,
                    const Use& use) {
  const std::size_t strips =
      static_cast<std::size_t>(op.frame_count) * divide_up(op.height, strip_width);
  for_each_range(pool, strips, strip_width * op.layout.row.size,
                 [&](std::size_t first, std::size_t end) {
                   for (std::size_t index = first; index < end; ++index)
                     use(Strip(op, index, *passes.columns));
                 });
}

}  // namespace

TwoPasses plan(const StackLayers& op, LineTransforms& transforms) {
  return {transforms.get(op.layout.column.size, LineTransform::Kind::backward),
          transforms.get(op.layout.row.size, LineTransform::Kind::backward)};
}

TwoPasses plan(const UnstackLayers& op, LineTransforms& transforms) {
  return plan(op.twin, transforms);
}

void run(const StackLayers& op, const TwoPasses& passes, ThreadPool& pool) {
  const int length = op.layout.column.size;
  std::vector<char> occupied(group_count(op));
  for_each_group(op, pool, [&](const RowGroup& group, std::size_t index, const Lines& lines) {
    occupied[index] = static_cast<char>(!is_empty(group.cells, group.row_count * length));
    if (occupied[index] == 0) return;
    for (int row = 0; row < group.row_count; ++row)
      (*passes.rows)(group.cells + row * length, lines[row]);
    group.for_each_pixel(op, lines,
                         [](Complex& cell, const Complex& in_line) { copy(in_line, cell); });
  });
  for_each_strip(op, passes, pool, [&](const Strip& strip) { strip.stack(occupied); });
}

void run(const UnstackLayers& op, const TwoPasses& passes, ThreadPool& pool) {
  const StackLayers& twin = op.twin;
  const int below = twin.height / 2;
  for_each_strip(twin, passes, pool, [&](const Strip& strip) { strip.unstack(op); });
  const int length = twin.layout.column.size;
  for_each_group(twin, pool, [&](const RowGroup& group, std::size_t /*index*/, const Lines& lines) {
    group.for_each_pixel(twin, lines,
                         [](const Complex& cell, Complex& in_line) { copy(cell, in_line); });
    for (int row = 0; row < group.row_count; ++row) {
      std::fill_n(lines[row] + twin.height - below, length - twin.height, Complex{0, 0});
      (*passes.rows)(lines[row], group.cells + row * length);
    }
  });
}

}  // namespace uvflow::cpu
