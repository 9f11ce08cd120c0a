"""What a trainer answers."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.base import Record, Schema
from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.parts import Footprint
from searchrun.api.objectives import MetricName
from searchrun.api.problems import Problem
from searchrun.api.status import Baseline, LeftOut, Recipe, Tested
from searchrun.api.tasks.base import DataShape

WORST_SCORE = 1e4


class Prepared(Schema):
    kind: Literal["prepared"] = "prepared"
    data: str
    test_data: str | None = None
    files: dict[str, str]
    """The SHA-256 of each file read from a disk, by its path in the spec."""
    description: Annotated[str, Field(max_length=2000)]
    details: Annotated[dict[str, Annotated[str, Field(max_length=4000)]], Field(max_length=32)] = {}
    """What `searchrun validate` shows."""
    subject: Annotated[str, Field(max_length=64)] | None = None
    """A digest of what is predicted, whatever the seed and the inputs."""
    left_out: LeftOut | None = None
    spelling: Annotated[str, Field(max_length=16_000)] | None = None
    """How the files were written, for the models' contracts. Only the trainer reads it."""
    shape: DataShape = DataShape()
    baselines: Annotated[tuple[Baseline, ...], Field(max_length=16)] = ()
    firmware: FirmwareShape | None = None
    """Set where its models can be compiled."""
    trainer: str
    code: dict[str, str] | None = None
    """A digest of each file that a custom trainer's command runs."""


class Curve(Record):
    """The first objective after each epoch so far, rewritten as a trial trains."""

    errors: tuple[float, ...]


class Trained(Schema):
    kind: Literal["trained"] = "trained"
    score: float | None = None
    curves: Annotated[dict[MetricName, tuple[float, ...]], Field(max_length=16)] = {}
    """Each measured metric after each epoch, with its own sign."""
    resumed_from: int = 0
    """Epochs that came from a shorter trial."""
    checkpoint: str | None = None
    stopped_early: bool | None = None
    """The trainer has ended the candidate's training by itself, as on patience."""

    @property
    def epochs(self) -> int:
        return min(map(len, self.curves.values()), default=0)

    def answers(self, epochs: int) -> bool:
        """Whether it is all that a request for this many epochs can get."""
        return self.epochs == epochs or bool(self.stopped_early and 0 < self.epochs < epochs)


class Exported(Schema):
    folder: Annotated[str, Field(max_length=512)]
    tested: Tested = Tested()
    against_baseline: tuple[float, float] | None = None
    """The paired 95% interval of its test error less that of the best baseline."""
    correction: float | None = None
    alarm: AlarmPolicy | None = None
    importance: dict[str, float] = {}
    """With the two above, as on its card."""
    step_errors: tuple[float, ...] = ()
    step_coverage: tuple[float, ...] = ()
    """With `step_errors`, for each step of a forecast."""


class Sample(Schema):
    """A few of the best model's test predictions, for the report."""

    labels: tuple[str, ...]
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    series: str | None = None
    """Where there are many, the one that these are of."""
    horizon: int = 1
    """Of a forecast: a new one begins every so many steps."""


class SeriesError(Schema):
    name: str
    error: float
    coverage: float
    sample: Sample | None = None


class LifeSample(Schema):
    """The best model's predictions over one test unit's life."""

    unit: str
    ages: tuple[float, ...]
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]


class LevelError(Schema):
    """The best model's, on the test values near one level."""

    level: float
    error: float
    bias: float
    coverage: float


class Ensemble(Schema):
    id: Annotated[str, Field(pattern=r"^ensemble-[0-9a-f]{6}$")]
    members: Recipe
    parameters: Annotated[int, Field(ge=1)]
    footprint: Footprint | None = None
    validation_error: Annotated[float, Field(ge=0)]


class Finished(Schema):
    kind: Literal["finished"] = "finished"
    models: dict[str, Exported]
    """The candidates' and the ensembles'."""
    ensembles: Annotated[tuple[Ensemble, ...], Field(max_length=16)] = ()
    baselines: dict[str, Exported] = {}
    test_points: int = 0
    sample: Sample | None = None
    components: dict[str, tuple[float, ...]] = {}
    """The best forecaster's decomposition of the latest readings."""
    worst_series: Annotated[tuple[SeriesError, ...], Field(max_length=16)] = ()
    """By the best model's test errors, the worst first."""
    lives: Annotated[tuple[LifeSample, ...], Field(max_length=8)] = ()
    by_life_left: Annotated[tuple[LevelError, ...], Field(max_length=16)] = ()

    def exported(self, name: str) -> Exported:
        return self.models.get(name) or self.baselines[name]


Outcome = Prepared | Trained | Finished | Problem


class Result(Record):
    """An attempt's last write."""

    format: int = 2
    run: str
    seconds: Annotated[float, Field(ge=0)]
    outcome: Annotated[Outcome, Field(discriminator="kind")]
