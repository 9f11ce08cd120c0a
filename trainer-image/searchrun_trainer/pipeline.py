"""What preparing, training, finishing and predicting need from a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar, cast

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.card import Card
from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.parts import NotCompilableError
from searchrun.api.genes import Genes
from searchrun.api.results import LevelError, LifeSample, Sample, SeriesError
from searchrun.api.spec import Spec
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Dataset, TrainingData, load_dataset
from searchrun_trainer.data.profile import History, Profile
from searchrun_trainer.data.recording import Replay
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Model, Networks, PredictionRow
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.training.setup import CandidateSetup

Training = TypeVar("Training", bound=TrainingData)
Test = TypeVar("Test", bound=Dataset)
AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class PreparedData(Generic[Training, Test]):
    training: Training
    test: Test | None
    description: str
    """One line on what was read, and how it was split."""
    details: dict[str, str]
    """For `searchrun validate` and the report, by title. An empty one is not shown."""
    subject: str
    """A digest of what is predicted, before any split by the seed. Runs that share it compare."""
    omissions: Omissions
    spelling: Spelling
    """Kept out of the datasets, so that every spelling of a file has the same fingerprint."""


@dataclass(frozen=True)
class LoadedModel(Generic[AnyModel]):
    """An exported folder."""

    model: AnyModel
    networks: Networks
    spec: Spec
    """Its own, with today's files for its data."""
    card: Card
    profile: Profile | None

    def learned_rows(self, history: History) -> int:
        return self.profile.learned_rows(history) if self.profile else 0


class Scored(NamedTuple):
    predictions: TestPredictions
    histories: Sequence[History]
    """The new part of each, as the model's profile has them."""
    alarm: AlarmPolicy | None = None


def _no_alarm(
    model: AnyModel, data: TrainingData, predictions: Array, spec: Spec
) -> tuple[AnyModel, None]:
    return model, None


def _same_spec(model: Model, networks: Networks, spec: Spec) -> Spec:
    return spec


def _without_c(*arguments: object) -> NoReturn:
    raise NotCompilableError("there is no C for this task")


@dataclass(frozen=True)
class Illustration:
    """What the report shows of the best model's test, as in `Finished`."""

    sample: Sample
    components: dict[str, tuple[float, ...]] = field(default_factory=dict)
    worst_series: tuple[SeriesError, ...] = ()
    lives: tuple[LifeSample, ...] = ()
    by_life_left: tuple[LevelError, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Pipeline(Generic[Training, Test, AnyModel]):
    training_data: type[Training]
    test_data: type[Test]
    prepare: Callable[[Spec], PreparedData[Training, Test]]
    """Read, check and split the data, and fit the baselines."""
    set_up: Callable[[Training, Genes], CandidateSetup]
    validation: Callable[[Training], Validation[AnyModel]]
    test: Callable[[AnyModel, Networks, Test], TestPredictions]
    predict: Callable[[AnyModel, Networks, Spec, bool, Omissions], list[PredictionRow]]
    """From the file `spec.data.uri`: for its latest readings, or if told so for every one."""
    illustrate: Callable[[AnyModel, Networks, Test, TestPredictions], Illustration]
    histories: Callable[[AnyModel, Training], Sequence[History]]
    """What the model has learned from, in its own signals."""
    evaluate: Callable[[Sequence[LoadedModel[AnyModel]], Omissions], list[Scored]]
    """On the values that none of them has learned from, and that all of them can judge."""
    plan_alarm: Callable[[AnyModel, Training, Array, Spec], tuple[AnyModel, AlarmPolicy | None]] = (
        _no_alarm
    )
    """From the model's out-of-fold predictions: the model with its alarm, if the spec has one."""
    spec_for_refit: Callable[[AnyModel, Networks, Spec], Spec] = _same_spec
    """The spec under which today's labels mean what the model's did."""
    firmware_shape: Callable[[Training, Spec, Spelling], FirmwareShape] = _without_c
    """From which the engine counts what candidates take as C."""
    replay: Callable[[AnyModel, Networks, Spec, Omissions], Replay] = _without_c
    """Some readings of `spec.data.uri`, and the predictions for them, for a device's self-test."""


def pipeline_of(task: str) -> Pipeline[Any, Any, Any]:
    """A task imports scikit-learn and statsmodels only where it fits: predicting would otherwise
    spend half its time importing them."""
    module = import_module(f"searchrun_trainer.tasks.{task}")
    return cast(Pipeline[Any, Any, Any], module.PIPELINE)


def load_training_data(store: Store, fingerprint: str) -> TrainingData:
    data: TrainingData = load_dataset(
        store, fingerprint, lambda task: pipeline_of(task).training_data
    )
    return data


def load_test_data(store: Store, fingerprint: str) -> Dataset:
    data: Dataset = load_dataset(store, fingerprint, lambda task: pipeline_of(task).test_data)
    return data
