// Between the dataclasses of the Python package and the library's structs.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <variant>

#include "uvflow/uvflow.hpp"

namespace uvflow::python {

namespace nb = nanobind;

// Refuses masked arrays and quantities, of which only the numbers would be read.
void require_plain_numbers(nb::handle array, const char* name);

// The cudaStream_t of a CuPy or PyTorch stream, of any with `__cuda_stream__`, or of a number.
std::uintptr_t handle_of(nb::handle stream);
std::uintptr_t current_stream_of(nb::handle array, int gpu);

// Makes views of the arrays of one call, and keeps their memory alive. Each array's library is told
// to order its pending work ahead of the call's stream. Nothing is copied.
class Borrowed {
 public:
  // If it is None, the stream is the current one of the first GPU array's library.
  explicit Borrowed(nb::handle stream);

  View input(nb::handle array, const char* name);
  MutableView output(nb::handle array, const char* name);

  [[nodiscard]] OptionalStream stream() const;
  // Whether the stream's order alone says when the outputs are ready.
  [[nodiscard]] bool is_ordered() const { return stream_ && !has_host_output_; }

 private:
  template <typename Array>
  MutableView borrow(nb::handle array, const char* name, std::vector<Array>& kept);

  std::optional<std::uintptr_t> stream_;
  bool has_host_output_ = false;
  std::vector<nb::object> numpy_;
  std::vector<nb::ndarray<nb::ro>> inputs_;
  std::vector<nb::ndarray<>> outputs_;
};

struct Input {
  Input(nb::handle data, nb::handle stream);

  Borrowed borrowed;
  std::variant<Planes, Visibilities> arrays;
};

struct PredictionInput {
  PredictionInput(nb::handle model_data, nb::handle sampling_data, nb::handle stream);

  Borrowed borrowed;
  ModelImage model;
  Sampling sampling;
};

ImageSettings settings_from(nb::handle settings);

// An array of host memory that `owner` keeps alive, or without one, a copy. None if it is absent.
nb::object to_numpy(const View& view, nb::handle owner = {});
nb::tuple to_python(const Axes& axes);
nb::tuple to_python(const std::vector<Pol>& pols);
nb::dict to_python(const Result& result);
nb::dict to_python(const Timings& timings);

}  // namespace uvflow::python
