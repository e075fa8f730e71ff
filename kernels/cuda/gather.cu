#include "kernels/cuda/patch.cuh"

namespace uvflow::cuda {
namespace {

// Once a sample's taps have been read, their place takes its partial sums: real parts in the first
// half, and imaginary parts in the second.
template <int layers>
__device__ float* partial_sums(StagedSample<layers>& sample) {
  return reinterpret_cast<float*>(&sample);
}

template <int layers>
class ReadPatch {
 public:
  __device__ void take(StagedSample<layers>* staged, int first, int end) const {
#pragma unroll 2
    for (int i = first; i < end; ++i) take(staged[i]);
  }

  __device__ void take(StagedSample<layers>& sample) const {
    const LaneTaps taps(sample);
    Complex sum{0, 0};
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) {
      Complex own{0, 0};
#pragma unroll
      for (int i = 0; i < lane_rows * lane_columns; ++i) {
        const int row = i / lane_columns;
        const int column = i % lane_columns;
        own = own + cells_.values[layer][row][column] * (taps.rows[row] * taps.columns[column]);
      }
      sum = sum + own * sample.values[layer].re;
    }
    const bool takes_real = lane_index() < warp_size / 2;
    const float other = __shfl_xor_sync(whole_warp, takes_real ? sum.im : sum.re, warp_size / 2);
    __syncwarp();
    partial_sums(sample)[lane_index()] = (takes_real ? sum.re : sum.im) + other;
  }

  __device__ void move_to(const Spread& op, const PatchPlace& next) {
    const int end = next.first_layer + layers;
    const int arriving = place_.layers_changed_by(next, layers);
    if (arriving == 0) return;
    const LaneCells grid(op, next);
#pragma unroll 1
    for (int layer = end - arriving; layer < end; ++layer) {
      cells_.roll([&](int row, int column) {
        return grid.has(layer) ? *grid.at(layer, row, column) : Complex{0, 0};
      });
    }
    place_ = next;
  }

 private:
  PatchCells<layers> cells_;
  PatchPlace place_;
};

template <int layers>
__device__ Complex total_of(StagedSample<layers>& sample) {
  float parts[2] = {};
#pragma unroll
  for (int i = 0; i < warp_size / 4; ++i) {
    const float4 four = reinterpret_cast<const float4*>(partial_sums(sample))[i];
    parts[i / (warp_size / 8)] += four.x + four.y + four.z + four.w;
  }
  return {parts[0], parts[1]};
}

template <int layers>
__global__ void __launch_bounds__(patch_threads)
    gather(const __grid_constant__ Gather op, std::uint32_t length) {
  __shared__ StagedSample<layers> block_staged[warps_per_block][warp_size];
  StagedSample<layers>* staged = block_staged[threadIdx.x / warp_size];
  const Spread& twin = op.twin;
  const WarpRun run(twin, length);
  if (run.first >= run.end) return;

  ReadPatch<layers> patch;
  std::uint32_t next_number = run.number_at(twin, run.first);
  for (std::uint32_t start = run.first; start < run.end; start += warp_size) {
    const Sample sample = twin.samples.at(next_number);
    next_number = run.number_at(twin, start + warp_size);
    const Footprint at = twin.layout.place(sample);
    const Complex turn = value_on_grid(twin.layout, sample, {1, 0}, at);
    staged[lane_index()].fill(twin, at, {1, 0});
    __syncwarp();
    run.visit(twin, start, sample.frame, at, patch, staged);
    __syncwarp();
    if (start + lane_index() < run.end) {
      op.add(sample.element, turn, at.conjugate, total_of(staged[lane_index()]));
    }
  }
}

__global__ void __launch_bounds__(block_size) mix(const __grid_constant__ MixCorrelations op) {
  if (thread_index() < op.samples.size()) op.apply(thread_index());
}

template <int layers>
void run_with(const Gather& op, Stream& stream) {
  const std::uint32_t length = WarpRun::length_for(op.twin, stream);
  stream.launch(gather<layers>, blocks_for(op.twin.samples.size(), length * warps_per_block),
                patch_threads, op, length);
}

}  // namespace

void run(const Gather& op, Stream& stream) {
  with_layers(op.twin.layout.w_support, [&](auto layers) { run_with<layers()>(op, stream); });
}

void run(const MixCorrelations& op, Stream& stream) {
  stream.launch(mix, blocks_for(op.samples.size(), block_size), block_size, op);
}

}  // namespace uvflow::cuda
