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

bool is_numpy_or_none(nb::handle array);
// Refuses masked arrays and quantities, of which only the numbers would be read.
void require_plain_numbers(nb::handle array, const char* name);

// Makes views of NumPy arrays and DLPack capsules, and keeps their memory alive.
class Borrowed {
 public:
  View input(nb::handle array, const char* name);
  MutableView output(nb::handle array, const char* name);

 private:
  std::vector<nb::object> numpy_;
  std::vector<nb::ndarray<nb::ro>> inputs_;
  std::vector<nb::ndarray<>> outputs_;
};

// The arrays come apart from the dataclass, as Python has had to export them for a stream.
struct Input {
  Input(nb::handle data, nb::handle values, nb::handle weights, nb::handle uvw_m);

  Borrowed borrowed;
  std::variant<Planes, Visibilities> arrays;
};

// Nothing, unless every array of the call is NumPy's, and so needs no stream and no export. In
// Python, finding that out would be a large part of a small call.
std::optional<Input> numpy_input(nb::handle data, const nb::tuple& outputs);

struct PredictionInput {
  PredictionInput(nb::handle model_data, nb::handle sampling_data, nb::handle pixels_jy,
                  nb::handle uvw_m);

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
