// Everything that a queue can be asked to do. An operation is a plain value: it owns none of the
// memory that it points to.
#pragma once

#include <functional>
#include <span>
#include <variant>

#include "kernels/aggregate.hpp"
#include "kernels/clean.hpp"
#include "kernels/decode.hpp"
#include "kernels/flags.hpp"
#include "kernels/gridding.hpp"
#include "kernels/predict.hpp"
#include "kernels/reproject.hpp"
#include "kernels/shift.hpp"
#include "kernels/stack.hpp"
#include "kernels/weigh.hpp"

namespace uvflow {

// `count` runs of equal length, between any two memory spaces. Copying onto itself costs nothing.
struct Copy {
  std::span<const std::byte> first_run;
  std::byte* to = nullptr;
  std::size_t count = 1;
  std::size_t from_stride = 0;
  std::size_t to_stride = 0;
  double spread_over_ns = 0;  // a download into pinned memory may take this long, to spare the link

  [[nodiscard]] std::size_t bytes_moved() const {
    return first_run.data() == to ? 0 : first_run.size() * count;
  }
};

// Strides count elements.
template <typename T>
Copy copy_of(std::span<const T> first_run, T* to, std::size_t count = 1,
             std::size_t from_stride = 0, std::size_t to_stride = 0) {
  return {std::as_bytes(first_run), reinterpret_cast<std::byte*>(to), count,
          from_stride * sizeof(T), to_stride * sizeof(T)};
}

struct Clear {
  std::span<std::byte> bytes;
};

template <typename T>
Clear clearing(std::span<T> elements) {
  return {std::as_writable_bytes(elements)};
}

// Holds its queue until the function returns. The function must not use the back end.
struct HostCall {
  std::function<void()> function;
};

using Operation =
    std::variant<Copy, Clear, HostCall, SumWeights, Aggregate, RealTransform, Shift, DecodeRows,
                 DecodeSamples, ApplyFlags, AddDensity, SumDensity, Weigh, SortSamples, Spread,
                 StackLayers, UnstackLayers, Gather, MixCorrelations, FitPlane, SubtractPlane,
                 Resample, Unresample, MeasureResidual, SelectCandidates, FindComponents, Pad,
                 MultiplySpectra>;

}  // namespace uvflow
