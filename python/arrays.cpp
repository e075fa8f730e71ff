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

bool is_numpy(nb::handle array) {
  return std::string_view(Py_TYPE(array.ptr())->tp_name) == "numpy.ndarray";
}

// Its index, if DLPack says that the array is on one.
std::optional<int> gpu_of(nb::handle array) {
  const auto [kind, index] =
      nb::cast<std::pair<nb::object, int>>(array.attr("__dlpack_device__")());
  switch (const int code = nb::cast<int>(nb::int_(kind))) {
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return index;
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return {};
    default:
      throw Error("an array is on neither the host nor a CUDA GPU (DLPack device " +
                  std::to_string(code) + ")");
  }
}

}  // namespace

void require_plain_numbers(nb::handle array, const char* name) {
  if (is_numpy(array)) return;
  // Asking first spares an exception for each.
  const auto has = [&](const char* member) {
    const nb::str key(member);
    if (!nb::hasattr(array, key)) return false;
    const nb::object found = array.attr(key);
    return !found.is_none() && PyCallable_Check(found.ptr()) == 0;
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

Borrowed::Borrowed(nb::handle stream) {
  if (!stream.is_none()) stream_ = handle_of(stream);
}

template <typename Array>
MutableView Borrowed::borrow(nb::handle array, const char* name, std::vector<Array>& kept) {
  if (array.is_none()) return {};
  require_plain_numbers(array, name);
  constexpr bool writes = std::is_same_v<Array, nb::ndarray<>>;
  std::optional<MutableView> view;
  std::optional<int> gpu;
  if (is_numpy(array)) {
    view = view_of_numpy(array, writes, numpy_);
  } else if (nb::hasattr(array, nb::str("__dlpack_device__")) && (gpu = gpu_of(array))) {
    if (!stream_) stream_ = current_stream_of(array, *gpu);
    view = view_of_dlpack(array.attr("__dlpack__")(nb::arg("stream") = *stream_), kept);
  } else {
    view = view_of_dlpack(array, kept);
  }
  has_host_output_ |= writes && !gpu;
  if (view) return *view;
  throw Error(std::string(name) + ": it must be " + (writes ? "a writable" : "an") +
              " array of float32, float64, complex64 or complex128, in native byte order, with "
              "at most four axes and strides of whole elements");
}

View Borrowed::input(nb::handle array, const char* name) { return borrow(array, name, inputs_); }

MutableView Borrowed::output(nb::handle array, const char* name) {
  return borrow(array, name, outputs_);
}

OptionalStream Borrowed::stream() const {
  if (!stream_) return {};
  return CudaStream{reinterpret_cast<void*>(*stream_)};  // NOLINT(performance-no-int-to-ptr)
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
