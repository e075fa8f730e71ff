#include "kernels/cuda/patch.cuh"
#include "kernels/cuda/tensor_sums.cuh"

namespace uvflow::cuda {
namespace {

// A bin with this many samples is crowded. Its patch in doubles is the one numbered by its start
// divided by this, which no other crowded bin can share.
constexpr std::uint32_t crowd = 16384;

template <int layers>
struct CrowdedPatch {
  double sums[layers * lane_rows * lane_columns][2][warp_size];
};

struct BinRange {
  __device__ BinRange(const Spread& op, const Sample& sample) {
    const int bin = op.layout.bin_of(sample.frame, op.layout.place(sample));
    start = bin > 0 ? op.bin_ends[bin - 1] : 0;
    end = op.bin_ends[bin];
  }
  [[nodiscard]] __device__ bool is_crowded() const { return end - start >= crowd; }

  std::uint32_t start, end;
};

__device__ void add_to_cell(Complex* cell, Complex value) {
  if (value.re == 0 && value.im == 0) return;
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float2*>(cell), float2{value.re, value.im});
#else
  atomicAdd(&cell->re, value.re);
  atomicAdd(&cell->im, value.im);
#endif
}

template <int layers>
class SumPatch {
 public:
  __device__ void take(const StagedSample<layers>* staged, int first, int end) {
    if constexpr (layers == 1 && has_tensor_cores) {
      add_on_tensor_cores(staged, first, end, sums_.values[0]);
    } else {
#pragma unroll 2
      for (int i = first; i < end; ++i) take(staged[i]);
    }
  }

  __device__ void take(const StagedSample<layers>& sample) {
    const LaneTaps taps(sample);
#pragma unroll
    for (int i = 0; i < layers * lane_rows * lane_columns; ++i) {
      const Complex value = sample.values[i / (lane_rows * lane_columns)];
      const float row = taps.rows[i / lane_columns % lane_rows];
      const float column = taps.columns[i % lane_columns];
      sum(i) = sum(i) + value * (row * column);
    }
  }

  __device__ void move_to(const Spread& op, const PatchPlace& next) {
    const int leaving = place_.frame < 0 ? 0 : place_.layers_changed_by(next, layers);
    if (leaving > 0) retire(op, leaving);
    place_ = next;
  }

  __device__ void flush(const Spread& op) { move_to(op, {}); }

  __device__ void set_aside(CrowdedPatch<layers>& aside) {
#pragma unroll
    for (int i = 0; i < layers * lane_rows * lane_columns; ++i) {
      atomicAdd(&aside.sums[i][0][lane_index()], static_cast<double>(sum(i).re));
      atomicAdd(&aside.sums[i][1][lane_index()], static_cast<double>(sum(i).im));
      sum(i) = {0, 0};
    }
  }

  __device__ void take_back(const CrowdedPatch<layers>& aside) {
#pragma unroll
    for (int i = 0; i < layers * lane_rows * lane_columns; ++i) {
      sum(i) = {static_cast<float>(aside.sums[i][0][lane_index()]),
                static_cast<float>(aside.sums[i][1][lane_index()])};
    }
  }

 private:
  __device__ void retire(const Spread& op, int count) {
    const LaneCells grid(op, place_);
#pragma unroll 1
    for (int layer = place_.first_layer; layer < place_.first_layer + count; ++layer) {
      if (grid.has(layer)) {
#pragma unroll
        for (int i = 0; i < lane_rows * lane_columns; ++i) {
          add_to_cell(grid.at(layer, i / lane_columns, i % lane_columns), sum(i));
        }
      }
      sums_.roll([](int /*row*/, int /*column*/) { return Complex{0, 0}; });
    }
  }

  __device__ Complex& sum(int i) {
    return sums_
        .values[i / (lane_rows * lane_columns)][i / lane_columns % lane_rows][i % lane_columns];
  }

  PatchCells<layers> sums_;
  PatchPlace place_;
};

template <int layers, bool has_w>
__global__ void __launch_bounds__(patch_threads, layers == 1 ? 7 : 1)
    spread(const __grid_constant__ Spread op, std::uint32_t length, CrowdedPatch<layers>* crowded) {
  __shared__ StagedSample<layers> block_staged[warps_per_block][warp_size];
  StagedSample<layers>* staged = block_staged[threadIdx.x / warp_size];
  const WarpRun run(op, length);
  if (run.first >= run.end) return;
  const BinRange first_bin(op, op.samples.at(op.order[run.first]));
  const bool sets_aside = first_bin.is_crowded() && first_bin.end >= run.end;
  crowded += first_bin.start / crowd;

  const GridLayout layout = op.layout.knowing(has_w);
  SumPatch<layers> patch;
  std::uint32_t next_number = run.number_at(op, run.first);
  for (std::uint32_t start = run.first; start < run.end; start += warp_size) {
    const Sample sample = op.samples.at(next_number);
    const Complex value = op.weighted_value(sample.element);
    const std::uint32_t done = start + warp_size;
    next_number = run.number_at(op, done);
    const Footprint at = layout.place(sample);
    __syncwarp();
    staged[lane_index()].fill(op, at, value_on_grid(layout, sample, value, at));
    __syncwarp();
    run.visit(op, start, sample.frame, at, patch, staged);
    if (sets_aside && ((done - run.first) % Spread::max_run == 0 || done >= run.end)) {
      patch.set_aside(*crowded);
    }
  }
  patch.flush(op);
}

// One warp for each patch in doubles. The bin that it may belong to holds this sample.
template <int layers>
__global__ void add_crowded(const __grid_constant__ Spread op, CrowdedPatch<layers>* crowded) {
  const std::uint32_t position = (blockIdx.x + 1) * crowd - 1;
  if (position >= *op.sorted_count) return;
  const Sample sample = op.samples.at(op.order[position]);
  const BinRange bin(op, sample);
  if (!bin.is_crowded() || bin.start / crowd != blockIdx.x) return;
  SumPatch<layers> patch;
  patch.move_to(op, {op.layout, sample.frame, op.layout.place(sample)});
  patch.take_back(crowded[blockIdx.x]);
  patch.flush(op);
}

template <int layers>
void run_with(const Spread& op, Stream& stream) {
  const std::uint32_t length = WarpRun::length_for(op, stream);
  const unsigned patches = op.samples.size() / crowd;
  const std::size_t bytes = patches * sizeof(CrowdedPatch<layers>);
  std::byte* scratch = stream.scratch(bytes);
  auto* crowded = reinterpret_cast<CrowdedPatch<layers>*>(scratch);
  if (patches > 0) stream.clear({scratch, bytes});
  stream.launch(op.layout.has_w ? spread<layers, true> : spread<layers, (layers > 1)>,
                blocks_for(op.samples.size(), length * warps_per_block), patch_threads, op, length,
                crowded);
  if (patches > 0) stream.launch(add_crowded<layers>, patches, warp_size, op, crowded);
}

}  // namespace

void run(const Spread& op, Stream& stream) {
  with_layers(op.layout.w_support, [&](auto layers) { run_with<layers()>(op, stream); });
}

}  // namespace uvflow::cuda
