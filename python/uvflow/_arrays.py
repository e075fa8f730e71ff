"""Making an array like another."""

import sys

import numpy as np

from ._data import Array


def _is_from(library: str, type_name: str, array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get(library), type_name, ()))


def empty(like: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """Of the same library and device as ``like`` if it is CuPy's or PyTorch's, or else NumPy's."""
    if _is_from("torch", "Tensor", like):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if _is_from("cupy", "ndarray", like):
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype)
    return np.empty(shape, dtype)
