"""One candidate's networks and data, as plain arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Workload:
    windows: Array
    """As (window, step, channel). The peers get them ready."""
    labels: Array
    """As (window, network), scaled, with NaN where a network must not learn."""
    jitter: Array
    convolutions: Array
    """Each one's filters and kernel."""
    dense: int
    batch_size: int
    learning_rate: float

    @classmethod
    def of(cls, network: Any, data: Any, genes: Any, networks: int) -> Self:
        """From SearchRun's network and training set, for the first so many networks."""
        *convolutions, _, dense, _ = network.layers
        return cls(
            windows=data.training.gather(data.series, network.window, data.spacing),
            labels=(data.training.labels[:, :networks, 0] / data.label_scale).astype(np.float32),
            jitter=data.jitter,
            convolutions=np.array([(layer.outputs, layer.kernel) for layer in convolutions]),
            dense=dense.outputs,
            batch_size=genes["batchSize"],
            learning_rate=genes["learningRate"],
        )

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{name: a if a.ndim else a.item() for name, a in np.load(path).items()})
