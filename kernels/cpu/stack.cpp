// Between the two passes, a row of the grid holds the image's pixels in order, from its start.

#include "kernels/cpu/columns.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/lines.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace uvflow::cpu {
namespace {

std::size_t row_count(const StackLayers& op) {
  return static_cast<std::size_t>(op.frame_count) * op.layout.layer_count * op.layout.stored_rows;
}

// Calls step(row, its index, scratch) for every row of the grid.
template <typename Step>
void for_each_row(const StackLayers& op, ThreadPool& pool, const Step& step) {
  const int length = op.layout.column.size;
  for_each_range(pool, row_count(op), length, [&](std::size_t first, std::size_t end) {
    const Lines lines(1, length);
    for (std::size_t index = first; index < end; ++index)
      step(op.grid + index * length, index, lines[0]);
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
    for (int i = 0; i < strip_width; ++i) {
      std::fill_n(column(i), length, Complex{0, 0});
      if (i >= count_) continue;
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
      for (int row = 0; row < op_.layout.stored_rows; ++row) {
        Complex* to = cells(layer, row);
        const int frequency = op_.layout.row_frequency(row);
        for (int i = 0; i < strip_width; ++i) to[i] = column(i)[frequency];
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

  [[nodiscard]] std::size_t row_index(int layer, int row) const {
    return (frame_ * op_.layout.layer_count + layer) * op_.layout.stored_rows + row;
  }

  [[nodiscard]] Complex* cells(int layer, int row) const {
    Complex* found = op_.grid + row_index(layer, row) * op_.layout.column.size + first_y_;
    prefetch_ahead(found, op_.layout.column.size);
    return found;
  }

  // Rows that are not stored stay zero from the first layer read.
  void read_columns(int layer, const std::vector<char>& occupied) const {
    const GridLayout& layout = op_.layout;
    const bool is_first = layer == layout.layer_count - 1;
    for (int i = 0; i < strip_width && is_first; ++i)
      std::fill_n(column(i), layout.row.size, Complex{0, 0});
    for (int row = 0; row < layout.stored_rows; ++row) {
      const int frequency = layout.row_frequency(row);
      if (occupied[row_index(layer, row)] != 0) {
        const Complex* from = cells(layer, row);
        for (int i = 0; i < strip_width; ++i) column(i)[frequency] = from[i];
      } else if (!is_first && occupied[row_index(layer + 1, row)] != 0) {
        for (int i = 0; i < strip_width; ++i) column(i)[frequency] = {0, 0};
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
  const int below = op.height / 2;
  std::vector<char> occupied(row_count(op));
  for_each_row(op, pool, [&](Complex* row, std::size_t index, Complex* line) {
    occupied[index] = static_cast<char>(!is_empty(row, op.layout.column.size));
    if (occupied[index] == 0) return;
    (*passes.rows)(row, line);
    std::copy_n(line + op.row_element(0), below, row);
    std::copy_n(line, op.height - below, row + below);
  });
  for_each_strip(op, passes, pool, [&](const Strip& strip) { strip.stack(occupied); });
}

void run(const UnstackLayers& op, const TwoPasses& passes, ThreadPool& pool) {
  const StackLayers& twin = op.twin;
  const int below = twin.height / 2;
  for_each_strip(twin, passes, pool, [&](const Strip& strip) { strip.unstack(op); });
  for_each_row(twin, pool, [&](Complex* row, std::size_t /*index*/, Complex* line) {
    std::fill_n(line + twin.height - below, twin.layout.column.size - twin.height, Complex{0, 0});
    std::copy_n(row, below, line + twin.row_element(0));
    std::copy_n(row + below, twin.height - below, line);
    (*passes.rows)(line, row);
  });
}

}  // namespace uvflow::cpu
