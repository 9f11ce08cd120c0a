"""Prepared data, kept in the store under a fingerprint of its content."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from searchrun.api.base import Schema, rounded
from searchrun.api.keys import dataset_key
from searchrun.api.tasks.base import DataShape
from searchrun.store.base import Store
from searchrun_trainer.data.arrays import aligned, load_arrays, pack_arrays
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.serialisation import field_types, from_json, to_json

FITTED = {"fitted": True}
"""The metadata of a field that holds fitted models. Their last digits depend on where BLAS finds
its input in memory, so the fingerprint takes only their first five, and leaves out their
predictions."""

_NOTES = "notes"


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A task's subclass adds its fields: arrays, schemas of the API, and portable dataclasses."""

    task: ClassVar[str]

    def save(self, store: Store) -> str:
        """Store it, and return its fingerprint."""
        arrays: dict[str, Array] = {}
        exact: dict[str, object] = {"task": self.task}
        fitted: dict[str, object] = {}
        for member in fields(self):
            value = getattr(self, member.name)
            if isinstance(value, np.ndarray):
                arrays[member.name] = value
            elif member.metadata == FITTED:
                fitted[member.name] = to_json(value)
            else:
                exact[member.name] = (
                    value.to_dict() if isinstance(value, Schema) else to_json(value)
                )
        derived = {member.name for member in fields(self) if member.metadata == FITTED}
        read = {name: array for name, array in arrays.items() if name not in derived}
        fingerprint = _fingerprint(read, exact, fitted)
        notes = json.dumps(exact | fitted, allow_nan=False).encode()
        arrays[_NOTES] = np.frombuffer(notes, np.uint8)
        store.put(dataset_key(fingerprint), pack_arrays(arrays))
        return fingerprint


@dataclass(frozen=True)
class FittedBaseline:
    model: Model
    validation_error: float


@dataclass(frozen=True, kw_only=True)
class TrainingData(Dataset):
    """With the validation data. Nothing in it depends on the test data."""

    shape: DataShape
    baselines: dict[str, FittedBaseline] = field(default_factory=dict, metadata=FITTED)
    baseline_predictions: Array = field(default_factory=lambda: np.empty(0), metadata=FITTED)
    """Each baseline's, out of fold."""
    baseline_permutations: Array = field(default_factory=lambda: np.empty(0), metadata=FITTED)
    """Each one's with inputs shuffled, as `CandidateSetup.permuted_predictions` gives them."""

    def with_baselines(self, baselines: Mapping[str, tuple[FittedBaseline, Array]]) -> Self:
        """Each comes with its out-of-fold predictions."""
        fitted, predictions = zip(*baselines.values(), strict=True)
        return replace(
            self,
            baselines=dict(zip(baselines, fitted, strict=True)),
            baseline_predictions=np.array(predictions, np.float32),
        )


AnyDataset = TypeVar("AnyDataset", bound=Dataset)


def load_dataset(
    store: Store, fingerprint: str, class_of: Callable[[str], type[AnyDataset]]
) -> AnyDataset:
    """`class_of` gives the dataset's class from its task's name."""
    arrays = load_arrays(store, dataset_key(fingerprint))
    notes = json.loads(arrays.pop(_NOTES).tobytes())
    kind = class_of(notes["task"])
    members: dict[str, Any] = {}
    for name, hint in field_types(cast(type, kind)).items():
        if name in arrays:
            members[name] = aligned(arrays.pop(name))
        elif isinstance(hint, type) and issubclass(hint, Schema):
            members[name] = hint.model_validate(notes[name])
        else:
            members[name] = from_json(hint, notes[name], name)
    return kind(**members)


def _fingerprint(arrays: Mapping[str, Array], exact: object, fitted: object) -> str:
    blurred = json.loads(json.dumps(fitted), parse_float=_first_digits)
    content = hashlib.sha256(json.dumps([exact, blurred]).encode())
    for name, array in arrays.items():
        content.update(f"{name}{array.shape}{array.dtype}".encode())
        content.update(np.ascontiguousarray(array).data)
    return content.hexdigest()[:16]


def _first_digits(number: str) -> float:
    return rounded(round(float(number), 7), 5) + 0  # adding 0 makes -0.0 the same as 0.0
