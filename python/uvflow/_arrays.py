"""What differs between NumPy, CuPy and PyTorch: streams, and making an array."""

import sys
from typing import Any

import numpy as np

from . import _core
from ._data import Array, Planes, Visibilities

_DLPACK_HOST = (1, 3, 11)  # pageable, and pinned by CUDA or ROCm
_DLPACK_CUDA = (2, 13)  # device and managed
_DEFAULT_STREAM = 1  # as both DLPack and CUDA spell it


def _needs_export(array: Array) -> bool:
    return not isinstance(array, np.ndarray) and hasattr(array, "__dlpack__")


def is_on_gpu(array: Array) -> bool:
    if not _needs_export(array):
        return False
    kind = array.__dlpack_device__()[0]
    if kind not in _DLPACK_HOST + _DLPACK_CUDA:
        raise _core.Error(f"an array is on neither the host nor a CUDA GPU (DLPack device {kind})")
    return kind in _DLPACK_CUDA


def _is_from(library: str, type_name: str, array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get(library), type_name, ()))


def _handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    return int(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))


def stream_for(stream: object, arrays: tuple[Array, ...]) -> int | None:
    """The stream given, or else the current one of the first GPU array's library."""
    if stream is not None:
        return _handle_of(stream) or _DEFAULT_STREAM
    for array in arrays:
        if not is_on_gpu(array):
            continue
        if _is_from("torch", "Tensor", array):
            stream = sys.modules["torch"].cuda.current_stream(array.device)
        elif _is_from("cupy", "ndarray", array):
            with array.device:
                stream = sys.modules["cupy"].cuda.get_current_stream()
        return _handle_of(stream or 0) or _DEFAULT_STREAM
    return None


def _export(array: Array, stream: int | None) -> object:
    if not _needs_export(array):
        return array
    return array.__dlpack__(stream=stream) if is_on_gpu(array) else array.__dlpack__()


def export(arrays: tuple[Array, ...], stream: int | None) -> tuple[object, ...]:
    """Has each array's library order its pending work ahead of the stream's. Nothing is copied."""
    return tuple([None if array is None else _export(array, stream) for array in arrays])


def arrays_of(data: Planes | Visibilities) -> tuple[Array, ...]:
    return data.values, data.weights, data.uvw_m if isinstance(data, Visibilities) else None


def empty(like: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """Of the same library and device as ``like`` if it is CuPy's or PyTorch's, or else NumPy's."""
    if _is_from("torch", "Tensor", like):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if _is_from("cupy", "ndarray", like):
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype)
    return np.empty(shape, dtype)
