"""A trial as far as it got: its networks' weights and optimiser state, and the curves."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from searchrun.api.objectives import Metrics
from searchrun.store.base import Store
from searchrun_trainer.data.arrays import load_arrays, pack_arrays
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.amsgrad import OptimiserState


@dataclass(frozen=True)
class Checkpoint:
    state: OptimiserState
    curves: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """Each metric after each epoch."""
    outputs: Array = field(default_factory=lambda: np.empty(0))
    """On the validation windows, after the last epoch."""

    @property
    def first_curve(self) -> tuple[float, ...]:
        """The first objective's."""
        return next(iter(self.curves.values()), ())

    @property
    def epochs(self) -> int:
        return len(self.first_curve)

    def after_epoch(self, state: OptimiserState, metrics: Metrics, outputs: Array) -> "Checkpoint":
        curves = {name: (*self.curves.get(name, ()), value) for name, value in metrics.items()}
        return Checkpoint(state, curves, outputs)

    @property
    def name(self) -> str:
        """By its weights: a Pod that runs twice cannot replace what a result names."""
        weights = np.asarray(self.state.weights)
        return f"checkpoint-{hashlib.sha256(weights.data).hexdigest()[:8]}.npz"

    def save(self, store: Store, key: str) -> None:
        arrays = {
            "metrics": np.array(list(self.curves)),
            "curves": np.array(list(self.curves.values())),
            "outputs": self.outputs,
        }
        for name in OptimiserState._fields:
            arrays[name] = np.asarray(getattr(self.state, name))
        store.put(key, pack_arrays(arrays))

    @classmethod
    def load(cls, store: Store, key: str) -> "Checkpoint":
        arrays = load_arrays(store, key)
        state = OptimiserState(*(arrays[name] for name in OptimiserState._fields))
        curves = zip(arrays["metrics"].tolist(), map(tuple, arrays["curves"].tolist()), strict=True)
        return cls(state, dict(curves), arrays["outputs"])
