#include "conversions.hpp"

namespace uvflow::python {
namespace {

constexpr std::uintptr_t default_stream = 1;  // as both DLPack and CUDA spell it

// The library, if it has been imported and the array is of that type of its.
nb::handle library_of(nb::handle array, const char* name, const char* type) {
  const nb::handle library = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return library && !library.is_none() && nb::isinstance(array, library.attr(type)) ? library
                                                                                    : nb::handle();
}

}  // namespace

std::uintptr_t handle_of(nb::handle stream) {
  const auto has = [&](const char* member) { return nb::hasattr(stream, nb::str(member)); };
  nb::object number = nb::borrow(stream);
  if (has("ptr")) {
    number = stream.attr("ptr");
  } else if (has("cuda_stream")) {
    number = stream.attr("cuda_stream");
  } else if (has("__cuda_stream__")) {
    number = stream.attr("__cuda_stream__")()[1];
  }
  std::uintptr_t handle = 0;
  if (!nb::try_cast(number, handle))
    throw nb::type_error("stream must be a CUDA stream, or its handle");
  return std::max(handle, default_stream);
}

std::uintptr_t current_stream_of(nb::handle array, int gpu) {
  if (const nb::handle cupy = library_of(array, "cupy", "ndarray")) {
    return handle_of(cupy.attr("cuda").attr("get_current_stream")(gpu));
  }
  if (const nb::handle torch = library_of(array, "torch", "Tensor")) {
    return handle_of(torch.attr("cuda").attr("current_stream")(gpu));
  }
  return default_stream;
}

}  // namespace uvflow::python
