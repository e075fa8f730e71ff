#include <algorithm>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/vectors.hpp"

namespace uvflow::cpu {
namespace {

constexpr int strip_lines = 16;  // whose placed elements share a cache line
constexpr int stretch_length = 128;

// Consecutive elements of one line, each with its taps.
template <int lanes>
class Stretch {
 public:
  using Wide = typename Vector<lanes>::Type;

  Stretch(const Resample& op, std::size_t frame, int line, int first)
      : op_(op), moved_(op.moved_line(frame, line)) {
    for (int i = 0; i < stretch_length; ++i) {
      const AxisPosition source = op.source_of(line, first + i);
      cells_[i] = source.cell, phases_[i] = source.phase;
    }
    // The next stretch is about as long. The hardware loses track of so many lines.
    constexpr int cache_line = 64 / sizeof(float);
    const float* next = moved_ + cells_[stretch_length - 1] + resampling_taps;
    const int length = cells_[stretch_length - 1] - cells_[0] + resampling_taps;
    for (int cell = 0; cell < length; cell += cache_line) __builtin_prefetch(next + cell);
  }

  [[nodiscard]] float read(int i) const {
    Wide sums{};
    for_each_vector(i, [&](float* cells, Wide taps) { sums += load<Wide>(cells) * taps; });
    return total_of<lanes>(sums);
  }

  void add(int i, float flux) const {
    for_each_vector(
        i, [&](float* cells, Wide taps) { store(load<Wide>(cells) + taps * flux, cells); });
  }

 private:
  template <typename Use>
  void for_each_vector(int i, const Use& use) const {
    float taps[resampling_taps];
    evaluate_taps<Wide>(op_.taps.coefficients, phases_[i], taps);
    for (int tap = 0; tap < resampling_taps; tap += lanes) {
      use(moved_ + cells_[i] + tap, load<Wide>(taps + tap));
    }
  }

  const Resample& op_;
  float* moved_;
  int cells_[stretch_length];
  float phases_[stretch_length];
};

// A few lines × a stretch of elements. Placed rows can be a power of two apart, and would then
// evict each other from the cache, so they are moved whole through `values`.
struct Block {
  std::size_t frame;
  int first_line, line_count, first, count;
  float values[stretch_length][strip_lines] = {};

  [[nodiscard]] float* placed(const Resample& op, int i) const {
    return op.placed_row(frame, first + i) + first_line;
  }
};

// Calls use(op, block, lanes) for every block. A thread has its lines to itself.
template <typename Use>
void for_each_block(const Resample& shared, ThreadPool& pool, const Use& use) {
  const std::size_t strips = divide_up(shared.line_count, strip_lines);
  pool.for_ranges(shared.frame_count * strips, 1, [&](std::size_t index, std::size_t /*end*/) {
    vectorised([&](auto lanes) {
      const Resample op = shared;  // a copy, which stores cannot alias
      const int line = static_cast<int>(index % strips) * strip_lines;
      for (int first = 0; first < op.placed_length; first += stretch_length) {
        Block block{index / strips, line, std::min(strip_lines, op.line_count - line), first,
                    std::min(stretch_length, op.placed_length - first)};
        use(op, block, lanes);
      }
    });
  });
}

}  // namespace

void run(const FitPlane& op, ThreadPool& /*pool*/) {
  PlaneSums sums{};
  for (std::uint32_t pick = 0; pick < FitPlane::picks; ++pick) sums = sums + op.sums_of(pick);
  *op.plane = sums.solve();
}

void run(const SubtractPlane& op, ThreadPool& pool) {
  for_each_range(pool, op.samples.row_count, 1, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) op.apply(row);
  });
}

void run(const Resample& op, ThreadPool& pool) {
  for_each_block(op, pool, [](const Resample& own, Block& block, auto lanes) {
    for (int line = 0; line < block.line_count; ++line) {
      const Stretch<lanes()> stretch(own, block.frame, block.first_line + line, block.first);
      for (int i = 0; i < block.count; ++i) block.values[i][line] = stretch.read(i);
    }
    for (int i = 0; i < block.count; ++i) {
      std::copy_n(block.values[i], block.line_count, block.placed(own, i));
    }
  });
}

void run(const Unresample& op, ThreadPool& pool) {
  for_each_block(op.twin, pool, [](const Resample& own, Block& block, auto lanes) {
    for (int i = 0; i < block.count; ++i) {
      std::copy_n(block.placed(own, i), block.line_count, block.values[i]);
    }
    for (int line = 0; line < block.line_count; ++line) {
      const Stretch<lanes()> stretch(own, block.frame, block.first_line + line, block.first);
      // Neighbours' cells overlap, and a load that follows a store to part of it stalls.
      for (int start = 0; start < resampling_taps; ++start) {
        for (int i = start; i < block.count; i += resampling_taps) {
          if (block.values[i][line] != 0) stretch.add(i, block.values[i][line]);
        }
      }
    }
  });
}

}  // namespace uvflow::cpu
