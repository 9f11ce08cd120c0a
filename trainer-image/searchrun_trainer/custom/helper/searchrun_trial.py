"""For a custom trainer in Python. SearchRun puts this file on its PYTHONPATH.

trial = Trial()
for epoch in trial.epochs():
    ...
    trial.report(loss=loss)
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any


class Trial:
    def __init__(self) -> None:
        if "SEARCHRUN_GENES" not in os.environ:
            raise RuntimeError("this is a SearchRun trainer; start it with `searchrun run`")
        self.genes: dict[str, Any] = json.loads(os.environ["SEARCHRUN_GENES"])
        self.seed = int(os.environ["SEARCHRUN_SEED"])
        self.epoch = int(os.environ["SEARCHRUN_EPOCH"])
        """Epochs done. Above 0 at the start, `checkpoint` holds what the trainer left there."""
        self.full_epochs = int(os.environ["SEARCHRUN_FULL_EPOCHS"])
        self.checkpoint = Path(os.environ["SEARCHRUN_CHECKPOINT"])
        self.artifacts = Path(os.environ["SEARCHRUN_ARTIFACTS"])
        data = os.environ.get("SEARCHRUN_DATA_PATH")
        self.data = Path(data) if data else None
        self._stop = int(os.environ["SEARCHRUN_STOP_EPOCH"])

    @property
    def should_stop(self) -> bool:
        return self.epoch >= self._stop

    def epochs(self) -> range:
        """The numbers, from 1, of the epochs to train now."""
        return range(self.epoch + 1, self._stop + 1)

    def report(self, **objectives: float) -> None:
        """End an epoch, with a value for each objective."""
        with Path(os.environ["SEARCHRUN_REPORT"]).open("a") as file:
            print(json.dumps({name: float(value) for name, value in objectives.items()}), file=file)
        self.epoch += 1
