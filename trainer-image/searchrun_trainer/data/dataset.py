"""Prepared arrays, kept in the store under a fingerprint of their content."""

import hashlib
import io
import json
from dataclasses import dataclass, field
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from searchrun.api.base import rounded
from searchrun.api.keys import dataset_key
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
    fits: dict[str, Any] = field(default_factory=dict)
    """Models that were fitted to the arrays. Their last digits depend on where BLAS finds its
    input in memory, so the fingerprint takes only their first five."""

    def save(self, store: Store) -> str:
        """Store it, and return its fingerprint."""
        about, fits = (json.dumps(part, allow_nan=False) for part in (self.about, self.fits))
        blurred = json.loads(fits, parse_float=lambda text: rounded(round(float(text), 7), 5) + 0)
        content = hashlib.sha256(f"{about}{json.dumps(blurred)}".encode())
        for name, array in self.arrays.items():
            content.update(f"{name}{array.shape}{array.dtype}".encode())
            content.update(np.ascontiguousarray(array).data)
        fingerprint = content.hexdigest()[:16]
        notes = np.frombuffer(f"[{about}, {fits}]".encode(), np.uint8)
        store.put(dataset_key(fingerprint), pack_arrays(self.arrays | {"notes": notes}))
        return fingerprint

    @classmethod
    def load(cls, store: Store, fingerprint: str) -> "Dataset":
        arrays = load_arrays(store, dataset_key(fingerprint))
        about, fits = json.loads(arrays.pop("notes").tobytes())
        return cls({name: aligned(arrays.pop(name)) for name in list(arrays)}, about, fits)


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
