"""A bounded summary of a run's records."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Schema
from searchrun.api.firmware.parts import Footprint
from searchrun.api.genes import Genes
from searchrun.api.objectives import PARAMETERS, Metrics

Phase = Literal[
    "Pending", "Preparing", "Searching", "Finishing", "Suspended", "Succeeded", "Failed"
]

MAX_FRONT = 100
MAX_ENSEMBLE_SIZE = 16
MAX_LEFT_OUT_LENGTH = 600

LeftOut = Annotated[
    tuple[Annotated[str, Field(max_length=MAX_LEFT_OUT_LENGTH)], ...], Field(max_length=64)
]


class Condition(Schema):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str
    last_transition_time: str


class Progress(Schema):
    generation: int
    """The latest generation; the initial population is 0."""
    generations: int
    """The last generation asked for."""


class TrialCounts(Schema):
    running: int = 0
    """Trials that a Job carries now."""
    succeeded: int = 0
    """Trials that this run carried out."""
    failed: int = 0
    """Trials that diverged, or crashed on every attempt."""
    reused: int = 0
    """Trials that cost nothing: repeated proposals, and results of other runs."""


class Tested(Schema):
    """Measured once, when the run finishes, if there is test data."""

    test_error: float | None = None
    """On the test data, which is scored once, when the run finishes."""
    test_interval: tuple[float, ...] | None = None
    """Its 95% interval, from a bootstrap over at least 5 units or stretches of time."""
    int8_test_error: float | None = None
    """The test error with eight-bit weights, of a model that has a network."""
    coverage: float | None = None
    """The share of the test values that lie within their 90% prediction interval."""
    estimated: float | None = None
    """The share of the test labels that are estimates, as their units had not failed. The error
    and the coverage are then expectations."""
    nasa_score: float | None = None
    """NASA's asymmetric score, summed over the test units, where time is not dates and every
    label is known."""
    mse: float | None = None
    """A forecast's mean squared error."""
    mae: float | None = None
    """A forecast's mean absolute error."""
    mase: float | None = None
    """The same, over each series' mean change in a season before the test."""
    interval_score: float | None = None
    """The mean width of a forecast's 90% intervals, plus 20 times what they miss by."""

    @property
    def further_scores(self) -> dict[str, float]:
        """By their titles."""
        scores = {
            "Share estimated": self.estimated,
            "NASA score": self.nasa_score,
            "MSE": self.mse,
            "MAE": self.mae,
            "MASE": self.mase,
            "Interval score": self.interval_score,
        }
        return {title: score for title, score in scores.items() if score is not None}


class EnsembleMember(Schema):
    id: Annotated[str, Field(max_length=64)]
    """A candidate's id, or a baseline's name."""
    weight: float
    """Its share of the prediction."""
    genes: Genes = {}
    """A baseline has none."""


Recipe = Annotated[tuple[EnsembleMember, ...], Field(min_length=1, max_length=MAX_ENSEMBLE_SIZE)]
"""What a model is made of, which is all that it takes to train it again."""


def counts_of(parameters: int | None, footprint: Footprint | None) -> Metrics:
    counts: Metrics = {PARAMETERS: parameters} if parameters else {}
    return counts | footprint.counts if footprint else counts


class _Judged(Schema):
    id: str
    """A candidate's id, as in `searchrun trials`; a baseline's name; or an ensemble's id."""
    genes: Genes
    """A candidate's genes. A baseline and an ensemble have none."""
    members: Recipe | None = None
    """What an ensemble is the weighted mean of."""
    parameters: int | None = None
    """Its fitted numbers: weights, scaling and intervals. Under `preset: paper`, its network's."""
    footprint: Footprint | None = None
    """What it takes as C."""
    epochs: int
    """How long its networks have been trained. In a finished run, always in full."""
    validation_error: float
    """Measured after `epochs`; never an estimate. For `custom`, the first objective."""


class FrontMember(Tested, _Judged):
    objectives: dict[str, float] | None = None
    """By name, those that have no field of their own: what a custom trainer reported last."""
    model: str | None = None
    """For one network, a plain Keras file among the others that `searchrun export` fetches.
    Otherwise their folder; for `custom`, that of the trainer's artifacts."""

    @property
    def counts(self) -> Metrics:
        return counts_of(self.parameters, self.footprint)


class _Named(Schema):
    name: Annotated[str, Field(pattern=r"^[a-z-]{1,32}$")]
    """As `searchrun export --pick` takes it."""
    validation_error: float
    """On the networks' validation data."""
    parameters: int | None = None
    """Its fitted numbers, where it may join the front."""
    footprint: Footprint | None = None
    """What it takes as C."""


class Baseline(Tested, _Named):
    pass


class Cost(Schema):
    epochs: int = 0
    """Epochs that this run trained."""
    trainer_seconds: float = 0
    """Time spent in trials, without the start of their Jobs."""
    gpu_seconds: float = 0
    """That time, where trials had a GPU. They take turns on it."""


class Status(Schema):
    phase: Phase = "Pending"
    """For people; programs read `conditions`."""
    reason: str | None = None
    """What the run waits for, why it failed, or why it ended early."""
    observed_generation: int | None = None
    """The `metadata.generation` that this status describes."""
    conditions: tuple[Condition, ...] = ()
    """`Succeeded`, and `Ready`, `Reconciling` and `Stalled` for Flux and Argo CD."""
    data: str | None = None
    """What was read, and how it was split."""
    left_out: LeftOut | None = None
    """The rows, columns, events and readings that were not used, counted, each with the reason."""
    progress: Progress | None = None
    """How far the search is."""
    trials: TrialCounts | None = None
    """Trials, counted."""
    metric: str | None = None
    """What the errors are."""
    best: FrontMember | None = None
    """The member of the front with the best validation error."""
    front: tuple[FrontMember, ...] = ()
    """The trained candidates, baselines and ensembles that no other beats in every objective, the
    most accurate last; the 100 most accurate if there are more."""
    hypervolume: float | None = None
    """The share of the box under `search.reference` that the trained candidates dominate."""
    baselines: tuple[Baseline, ...] = ()
    """Simple models on the same data."""
    cost: Cost | None = None
    """What the trials took."""
    report: str | None = None
    """One HTML page on the finished run, as `searchrun report` writes it."""
    repaired: tuple[str, ...] = ()
    """The latest few records and artifacts that were found damaged or gone, and were made again."""

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")
