"""A trial as far as it got: each fold's weights and optimiser state, and the curve."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Array, load_arrays, pack_arrays
from searchrun_trainer.training.amsgrad import OptimiserState


@dataclass(frozen=True)
class Checkpoint:
    states: tuple[OptimiserState, ...]
    curve: tuple[float, ...] = ()
    outputs: Array = field(default_factory=lambda: np.empty(0))
    """On the validation windows, after the last epoch."""

    @property
    def name(self) -> str:
        """By its weights: a Pod that runs twice cannot replace what a result names."""
        weights = np.asarray(self.states[0].weights)
        return f"checkpoint-{hashlib.sha256(weights.data).hexdigest()[:8]}.npz"

    def save(self, store: Store, key: str) -> None:
        parts = zip(OptimiserState._fields, zip(*self.states, strict=True), strict=True)
        arrays = {name: np.stack(values) for name, values in parts}
        store.put(
            key, pack_arrays(arrays | {"curve": np.array(self.curve), "outputs": self.outputs})
        )

    @classmethod
    def load(cls, store: Store, key: str) -> "Checkpoint":
        arrays = load_arrays(store, key)
        states = tuple(map(OptimiserState, *(arrays[name] for name in OptimiserState._fields)))
        return cls(states, tuple(arrays["curve"].tolist()), arrays["outputs"])
