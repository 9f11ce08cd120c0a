"""What preparing, training, finishing and predicting need from a task."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

from searchrun.api.genes import Genes
from searchrun.api.layers import Network
from searchrun.api.spec import Spec
from searchrun_trainer.data.dataset import Array, Dataset, How
from searchrun_trainer.portable.rul import Network as Runner
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.training.training_set import TrainingSet


@dataclass(frozen=True)
class Split:
    training: Dataset
    """With the validation data; nothing in it depends on the test data. Its `about` holds the
    `shape`, and its `fits` the `how` and the validation `error` of each of the `baselines`."""
    test: Dataset | None
    details: dict[str, str]


class CandidateSetup(Protocol):
    """One candidate on one dataset. `outputs` are its networks' on their held-out windows."""

    network: Network
    training_set: TrainingSet

    def error(self, outputs: Array) -> float: ...

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        """What the exported network learns from, unless it is the trial's own."""

    def preprocessing(self, outputs: Array) -> How: ...


class Task(Protocol):
    HEADER: tuple[str, ...]

    def prepare(self, spec: Spec) -> Split: ...

    def exercise(self, dataset: Dataset, genes: Genes) -> CandidateSetup: ...

    def score(self, how: How, network: Runner, test: Dataset) -> TestPredictions: ...

    def components(self, how: How, test: Dataset) -> dict[str, Array]:
        """The decomposition of the latest readings, if the model has one."""

    def predict(
        self, how: How, network: Runner, spec: Spec, uri: str, every: bool
    ) -> list[list[Any]]:
        """Rows under `HEADER`: for the latest readings, or for `every` one."""


def task_named(name: str) -> Task:
    """A task imports scikit-learn and statsmodels only where it fits: predicting would otherwise
    spend half its time importing them."""
    return cast(Task, import_module(f"searchrun_trainer.tasks.{name}"))
