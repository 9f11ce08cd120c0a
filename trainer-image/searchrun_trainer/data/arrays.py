"""Arrays in the store, and in memory that TensorFlow can share."""

import io
from typing import Any
from zipfile import BadZipFile

import numpy as np

from searchrun.store.base import BadRecordError, Store
from searchrun_trainer.portable.arrays import Array

_ALIGNMENT = 64


def aligned(array: Array) -> Array:
    """In memory that TensorFlow can use as it is, so that no trial needs a copy of its own."""
    if array.ctypes.data % _ALIGNMENT == 0 and array.flags.c_contiguous:
        return array
    copy = empty_aligned(array.shape, array.dtype)
    copy[...] = array
    return copy


def empty_aligned(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    size = int(np.prod(shape)) * dtype.itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)


def pack_arrays(arrays: dict[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def load_arrays(store: Store, key: str) -> dict[str, Array]:
    content = store.require(key)
    try:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
    except (BadZipFile, EOFError, ValueError):
        raise BadRecordError(f"{store.uri(key)} is damaged") from None
