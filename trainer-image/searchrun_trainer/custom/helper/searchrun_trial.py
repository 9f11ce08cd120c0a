"""For a custom trainer in Python. SearchRun puts this file on its PYTHONPATH.

trial = Trial()
for epoch in trial.epochs():
    ...
    trial.report(loss=loss)
"""

from __future__ import annotations

import json
import os
import signal
import threading
from collections.abc import Callable, Iterator
from itertools import takewhile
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
        self._is_terminated = False
        self._process = os.getpid()

    @property
    def should_stop(self) -> bool:
        """At the last epoch asked for, or after SIGTERM."""
        self._listen()
        return self.epoch >= self._stop or self._is_terminated

    def epochs(self) -> _Epochs:
        """The numbers, from 1, of the epochs to train now. After SIGTERM, they end sooner."""
        return _Epochs(range(self.epoch + 1, self._stop + 1), self)

    def report(self, **objectives: float) -> None:
        """End an epoch, with a value for each objective."""
        with Path(os.environ["SEARCHRUN_REPORT"]).open("a") as file:
            print(json.dumps({name: float(value) for name, value in objectives.items()}), file=file)
        self.epoch += 1

    def keras_callback(self, **objectives: str | Callable[[Any], float]) -> Any:
        """For `model.fit(..., initial_epoch=trial.epoch, epochs=trial.full_epochs)`.

        It reports each objective, which is a name in Keras's logs or a function of the model, and
        stops when the trial should. It then saves `model.keras` into both folders.
        """
        import keras

        def end_epoch(epoch: int, logs: dict[str, float]) -> None:
            values = {}
            for name, source in objectives.items():
                if isinstance(source, str) and source not in logs:
                    raise KeyError(f"Keras logs no {source}, only {', '.join(logs)}")
                values[name] = logs[source] if isinstance(source, str) else source(callback.model)
            self.report(**values)
            callback.model.stop_training |= self.should_stop

        def save(logs: object) -> None:
            for folder in (self.checkpoint, self.artifacts):
                callback.model.save(folder / "model.keras")

        self._listen()
        callback = keras.callbacks.LambdaCallback(on_epoch_end=end_epoch, on_train_end=save)
        return callback

    def _listen(self) -> None:
        """Unless the script has a handler of its own."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._terminate)

    def _terminate(self, number: int, frame: object) -> None:
        if os.getpid() != self._process:  # a forked worker, which a pool ends in this way
            os._exit(128 + number)
        self._is_terminated = True


class _Epochs:
    """As a range, but a loop over it ends once the trial should stop."""

    def __init__(self, numbers: range, trial: Trial) -> None:
        self._numbers, self._trial = numbers, trial

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, place: Any) -> Any:
        return self._numbers[place]

    def __iter__(self) -> Iterator[int]:
        return takewhile(lambda _: not self._trial.should_stop, self._numbers)
