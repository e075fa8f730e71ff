// The GPU's traversal of each operation. All of them only enqueue.
#pragma once

#include "kernels/cuda/stream.hpp"

namespace uvflow::cuda {

// Fails if this build holds no code that the current device can run.
cudaError_t probe_kernels();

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

}  // namespace uvflow::cuda
