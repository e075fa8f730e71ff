#include <algorithm>

#include "conversions.hpp"

namespace uvflow::python {
namespace {

// In the order of Element.
const std::array dtypes{nb::dtype<float>(), nb::dtype<double>(), nb::dtype<std::complex<float>>(),
                        nb::dtype<std::complex<double>>()};

std::optional<Element> element_of(nb::dlpack::dtype dtype) {
  const auto* found = std::find(dtypes.begin(), dtypes.end(), dtype);
  if (found == dtypes.end()) return {};
  return static_cast<Element>(found - dtypes.begin());
}

// What `__array_struct__` holds. NumPy gives it several times faster than a DLPack tensor.
struct NumpyInterface {
  static constexpr int native_order = 0x200;
  static constexpr int writable = 0x400;

  int two, rank;
  char kind;
  int item_bytes, flags;
  const Py_ssize_t *shape, *stride_bytes;
  void* data;
};

std::optional<MutableView> view_of_numpy(nb::handle given, bool writes,
                                         std::vector<nb::object>& kept) {
  const nb::object& capsule = kept.emplace_back(given.attr("__array_struct__"));
  const auto& array = *static_cast<NumpyInterface*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  const int needed = NumpyInterface::native_order | (writes ? NumpyInterface::writable : 0);
  if ((array.kind != 'f' && array.kind != 'c') || (array.flags & needed) != needed ||
      std::cmp_greater(array.rank, Axes::max_rank))
    return {};
  nb::dlpack::dtype dtype = array.kind == 'f' ? dtypes.front() : dtypes.back();
  dtype.bits = 8 * array.item_bytes;
  const std::optional<Element> element = element_of(dtype);
  if (!element) return {};
  MutableView view(array.data, *element, {});
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.shape[axis] > 1 && array.stride_bytes[axis] % array.item_bytes != 0) return {};
    view.shape.push_back(array.shape[axis]);
    view.strides.push_back(array.stride_bytes[axis] / array.item_bytes);
  }
  return view;
}

template <typename Array>
std::optional<MutableView> view_of_dlpack(nb::handle given, std::vector<Array>& kept) {
  Array& array = kept.emplace_back();
  if (!nb::try_cast(given, array, false) || array.ndim() > Axes::max_rank) return {};
  const std::optional<Element> element = element_of(array.dtype());
  if (!element) return {};
  MutableView view(const_cast<void*>(array.data()), *element, {});
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    view.shape.push_back(static_cast<std::int64_t>(array.shape(axis)));
    view.strides.push_back(array.stride(axis));
  }
  return view;
}

MutableView usable(const std::optional<MutableView>& view, const char* name, const char* kind) {
  if (view) return *view;
  throw Error(std::string(name) + ": it must be " + kind +
              " array of float32, float64, complex64 or complex128, in native byte order, with "
              "at most four axes");
}

}  // namespace

bool is_numpy_or_none(nb::handle array) {
  return array.is_none() || std::string_view(Py_TYPE(array.ptr())->tp_name) == "numpy.ndarray";
}

void require_plain_numbers(nb::handle array, const char* name) {
  if (is_numpy_or_none(array)) return;
  const auto has = [&](const char* member) {
    return !nb::getattr(array, member, nb::none()).is_none();
  };
  if (has("mask")) {
    throw Error(std::string(name) +
                ": its mask would be ignored; give plain arrays, and flag with weights of 0");
  }
  if (has("unit") || has("units")) {
    throw Error(std::string(name) +
                ": its unit would be ignored; give plain numbers, in metres, hertz or janskys");
  }
}

View Borrowed::input(nb::handle array, const char* name) {
  if (array.is_none()) return {};
  require_plain_numbers(array, name);
  return usable(is_numpy_or_none(array) ? view_of_numpy(array, false, numpy_)
                                        : view_of_dlpack(array, inputs_),
                name, "an");
}

MutableView Borrowed::output(nb::handle array, const char* name) {
  if (array.is_none()) return {};
  return usable(is_numpy_or_none(array) ? view_of_numpy(array, true, numpy_)
                                        : view_of_dlpack(array, outputs_),
                name, "a writable");
}

nb::object to_numpy(const View& view, nb::handle owner) {
  if (!view.is_present()) return nb::none();
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  const nb::ndarray<nb::numpy> array(const_cast<void*>(view.data), shape.size(), shape.data(),
                                     owner, nullptr,
                                     dtypes.at(static_cast<std::size_t>(view.element)));
  return owner.is_valid() ? nb::cast(array) : nb::cast(array, nb::rv_policy::copy);
}

}  // namespace uvflow::python
