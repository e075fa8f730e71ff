// The CPU's traversal of each operation. All of them return when the work is done.
#pragma once

#include "kernels/cpu/line_transforms.hpp"
#include "kernels/operation.hpp"
#include "kernels/thread_pool.hpp"

namespace uvflow::cpu {

void run(const SumWeights& op, ThreadPool& pool);
void run(const Aggregate& op, ThreadPool& pool);
void run(const Shift& op, ThreadPool& pool);

void run(const DecodeRows& op, ThreadPool& pool);
void run(const DecodeSamples& op, ThreadPool& pool);
void run(const ApplyFlags& op, ThreadPool& pool);
void run(const AddDensity& op, ThreadPool& pool);
void run(const SumDensity& op, ThreadPool& pool);
void run(const Weigh& op, ThreadPool& pool);

void run(const SortSamples& op, ThreadPool& pool);
void run(const Spread& op, ThreadPool& pool);
void run(const Gather& op, ThreadPool& pool);
void run(const MixCorrelations& op, ThreadPool& pool);

void run(const FitPlane& op, ThreadPool& pool);
void run(const SubtractPlane& op, ThreadPool& pool);
void run(const Resample& op, ThreadPool& pool);
void run(const Unresample& op, ThreadPool& pool);

void run(const MeasureResidual& op, ThreadPool& pool);
void run(const SelectCandidates& op, ThreadPool& pool);
void run(const FindComponents& op, ThreadPool& pool);
void run(const Pad& op, ThreadPool& pool);
void run(const MultiplySpectra& op, ThreadPool& pool);

// A two-dimensional transform is one pass along rows and one along columns.
struct TwoPasses {
  std::shared_ptr<const LineTransform> rows, columns;
};

TwoPasses plan(const RealTransform& op, LineTransforms& transforms);
TwoPasses plan(const StackLayers& op, LineTransforms& transforms);
TwoPasses plan(const UnstackLayers& op, LineTransforms& transforms);
void run(const UnstackLayers& op, const TwoPasses& passes, ThreadPool& pool);
void run(const RealTransform& op, const TwoPasses& passes, ThreadPool& pool);
void run(const StackLayers& op, const TwoPasses& passes, ThreadPool& pool);

}  // namespace uvflow::cpu
