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

// Makes views of NumPy arrays and DLPack capsules, and keeps their memory alive.
class Borrowed {
 public:
  View input(nb::handle array, const char* name);
  MutableView output(nb::handle array, const char* name);

 private:
  std::vector<nb::ndarray<nb::ro>> inputs_;
  std::vector<nb::ndarray<>> outputs_;
};

// The arrays come apart from the dataclass, as Python has had to export them for a stream.
struct Input {
  Input(nb::handle data, nb::handle values, nb::handle weights, nb::handle uvw_m);

  Borrowed borrowed;
  std::variant<Planes, Visibilities> arrays;
};

ImageSettings settings_from(nb::handle settings);

// An array of host memory that `owner` keeps alive, or without one, a copy. None if it is absent.
nb::object to_numpy(const View& view, nb::handle owner = {});
nb::tuple to_python(const Axes& axes);
nb::tuple to_python(const std::vector<Pol>& pols);
nb::dict to_python(const Result& result);
nb::dict to_python(const Timings& timings);

}  // namespace uvflow::python
