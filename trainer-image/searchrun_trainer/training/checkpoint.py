"""A trial as far as it got: the weights, the optimiser's state and the curve."""

import hashlib
from dataclasses import dataclass

import numpy as np

from searchrun.store.base import Store
from searchrun_trainer.data.dataset import load_arrays, pack_arrays
from searchrun_trainer.training.amsgrad import State


@dataclass(frozen=True)
class Checkpoint:
    state: State
    curve: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        """By its weights: a Pod that runs twice cannot replace what a result names."""
        return (
            f"checkpoint-{hashlib.sha256(np.asarray(self.state.weights).data).hexdigest()[:8]}.npz"
        )

    def save(self, store: Store, key: str) -> None:
        arrays = {name: np.asarray(value) for name, value in self.state._asdict().items()}
        store.put(key, pack_arrays({**arrays, "curve": np.array(self.curve)}))

    @classmethod
    def load(cls, store: Store, key: str) -> "Checkpoint":
        arrays = load_arrays(store, key)
        return cls(State(*map(arrays.get, State._fields)), tuple(arrays["curve"].tolist()))
