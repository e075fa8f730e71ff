// Adding samples to a flat patch is a matrix product: columns × samples, by samples × rows. Tensor
// cores keep only 11 bits of each factor, so every factor is split in two, and three products
// summed.
#pragma once

#include "kernels/cuda/patch.cuh"

namespace uvflow::cuda {

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_tensor_cores = true;
#else
inline constexpr bool has_tensor_cores = false;  // of a kind that takes floats
#endif

template <int count>
struct SplitFactors {
  __device__ void set(int i, float value) {
    high[i] = __float_as_uint(value) & 0xffffe000U;
    low[i] = __float_as_uint(value - __uint_as_float(high[i]));
  }

  unsigned high[count], low[count];
};

// One row of each lane's cells, for eight samples.
__device__ inline void multiply_add(Complex (&sums)[lane_columns], const unsigned (&columns)[4],
                                    const unsigned (&rows)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0].re), "+f"(sums[0].im), "+f"(sums[1].re), "+f"(sums[1].im)
      : "r"(columns[0]), "r"(columns[1]), "r"(columns[2]), "r"(columns[3]), "r"(rows[0]),
        "r"(rows[1]));
}

// A lane supplies two of each eight samples: its own pair of column taps, and the row taps of row
// group column_pair() / 2 times the real or the imaginary part.
__device__ inline void add_on_tensor_cores(const StagedSample<1>* staged, int first, int end,
                                           Complex (&sums)[lane_rows][lane_columns]) {
  // Tensor cores truncate their sums, so those are kept short.
  Complex own[lane_rows][lane_columns] = {};
  const unsigned wanted = whole_warp >> (warp_size - end + first) << first;  // a bit a sample
  const unsigned own_wanted = wanted >> 2 * row_group();
#pragma unroll
  for (int group = 0; group < warp_size; group += 8) {
    if ((wanted & 0xffU << group) == 0) continue;
    SplitFactors<4> columns;
    SplitFactors<2> rows[lane_rows];
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const StagedSample<1>& sample = staged[2 * row_group() + group + k];
      const float4 row_taps = reinterpret_cast<const float4*>(sample.rows)[column_pair() / 2];
      const float stored = reinterpret_cast<const float*>(sample.values)[column_pair() % 2];
      const float part = (own_wanted & 1U << (group + k)) != 0 ? stored : 0;
      columns.set(2 * k, sample.columns[column_pair()]);
      columns.set(2 * k + 1, sample.columns[column_pair() + half_patch]);
      rows[0].set(k, row_taps.x * part);
      rows[1].set(k, row_taps.y * part);
      rows[2].set(k, row_taps.z * part);
      rows[3].set(k, row_taps.w * part);
    }
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      multiply_add(own[row], columns.low, rows[row].high);
      multiply_add(own[row], columns.high, rows[row].low);
      multiply_add(own[row], columns.high, rows[row].high);
    }
  }
#pragma unroll
  for (int i = 0; i < lane_rows * lane_columns; ++i) {
    Complex& sum = sums[i / lane_columns][i % lane_columns];
    sum = sum + own[i / lane_columns][i % lane_columns];
  }
}

}  // namespace uvflow::cuda
