"""Prepared arrays, kept in the store under a fingerprint of their content."""

import hashlib
import io
from dataclasses import dataclass
from zipfile import BadZipFile

import numpy as np

from searchrun.api.base import Record
from searchrun.api.work import dataset_key
from searchrun.store.base import BadRecordError, Store
from searchrun_trainer.data.fleet import Array
from searchrun_trainer.data.windows import Windows

_ALIGNMENT = 64


class Preprocessing(Record):
    """From raw readings to a network's input: `(reading - center) / scale` for each signal."""

    signals: tuple[str, ...]
    center: tuple[float, ...]
    scale: tuple[float, ...]
    cap: float | None = None
    window: int | None = None


@dataclass(frozen=True)
class Dataset:
    """Scaled readings, and the windows over them that train and those that judge."""

    series: Array
    training: Windows
    held_out: Windows
    preprocessing: Preprocessing
    label_scale: float
    """Networks learn the labels divided by this."""

    def save(self, store: Store) -> str:
        """Store the arrays, and return their fingerprint."""
        arrays = {
            "series": self.series,
            **{f"training_{name}": array for name, array in vars(self.training).items()},
            **{f"held_out_{name}": array for name, array in vars(self.held_out).items()},
            "preprocessing": np.array([self.preprocessing.model_dump_json().encode()]),
            "label_scale": np.array([self.label_scale]),
        }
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
        training, held_out = (
            Windows(*(arrays[f"{part}_{name}"] for name in ("first", "last", "labels")))
            for part in ("training", "held_out")
        )
        preprocessing = Preprocessing.model_validate_json(arrays["preprocessing"].item())
        return cls(
            aligned(arrays["series"]),
            training,
            held_out,
            preprocessing,
            arrays["label_scale"].item(),
        )


def aligned(array: Array) -> Array:
    """In memory that TensorFlow can use as it is, so that no trial needs a copy of its own."""
    if array.ctypes.data % _ALIGNMENT == 0 and array.flags.c_contiguous:
        return array
    memory = np.empty(array.nbytes + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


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
