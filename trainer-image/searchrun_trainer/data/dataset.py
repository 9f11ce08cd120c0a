"""Prepared arrays, kept in the store under a fingerprint of their content."""

import hashlib
import io
import json
from dataclasses import dataclass
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from searchrun.api.work import dataset_key
from searchrun.store.base import BadRecordError, Store

Array = NDArray[Any]
How = dict[str, Any]
"""A model's preprocessing, as `preprocessing.json` holds it."""

_ALIGNMENT = 64


@dataclass(frozen=True)
class Dataset:
    """What a task has prepared: arrays, and JSON about them, whose `task` names the task."""

    arrays: dict[str, Array]
    about: dict[str, Any]

    def save(self, store: Store) -> str:
        """Store it, and return its fingerprint."""
        about = json.dumps(self.about, allow_nan=False).encode()
        arrays = {**self.arrays, "about": np.frombuffer(about, np.uint8)}
        content = hashlib.sha256()
        for name, array in arrays.items():
            content.update(f"{name}{array.shape}{array.dtype}".encode())
            content.update(np.ascontiguousarray(array).data)
        fingerprint = content.hexdigest()[:16]
        store.put(dataset_key(fingerprint), pack_arrays(arrays))
        return fingerprint

    @classmethod
    def load(cls, store: Store, fingerprint: str) -> "Dataset":
        arrays = load_arrays(store, dataset_key(fingerprint))
        about = json.loads(arrays.pop("about").tobytes())
        return cls({name: aligned(arrays.pop(name)) for name in list(arrays)}, about)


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
    if (content := store.get(key)) is None:
        raise BadRecordError(f"{store.uri(key)} has been removed from the store")
    try:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
    except (BadZipFile, EOFError, ValueError):
        raise BadRecordError(f"{store.uri(key)} is damaged") from None
