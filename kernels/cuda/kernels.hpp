// The GPU's traversal of each operation. All of them only enqueue.
#pragma once

#include "kernels/cuda/stream.hpp"

namespace uvflow::cuda {

// As many as one block keeps in its registers while each component still takes only microseconds.
inline constexpr int clean_candidates = 4096;

// Fails if this build holds no code that the current device can run.
cudaError_t probe_kernels();

bool can_be_paced(const Copy& op);
void run_paced(const Copy& op, Stream& stream);

void run(const SumWeights& op, Stream& stream);
void run(const Aggregate& op, Stream& stream);
void run(const Shift& op, Stream& stream);

void run(const DecodeRows& op, Stream& stream);
void run(const DecodeSamples& op, Stream& stream);
void run(const ApplyFlags& op, Stream& stream);
void run(const AddDensity& op, Stream& stream);
void run(const SumDensity& op, Stream& stream);
void run(const Weigh& op, Stream& stream);

void run(const SortSamples& op, Stream& stream);
void run(const Spread& op, Stream& stream);
void run(const StackLayers& op, Stream& stream);
void run(const UnstackLayers& op, Stream& stream);
void run(const Gather& op, Stream& stream);
void run(const MixCorrelations& op, Stream& stream);

void run(const FitPlane& op, Stream& stream);
void run(const SubtractPlane& op, Stream& stream);
void run(const Resample& op, Stream& stream);
void run(const Unresample& op, Stream& stream);

void run(const MeasureResidual& op, Stream& stream);
void run(const SelectCandidates& op, Stream& stream);
void run(const FindComponents& op, Stream& stream);
void run(const Pad& op, Stream& stream);
void run(const MultiplySpectra& op, Stream& stream);

}  // namespace uvflow::cuda
