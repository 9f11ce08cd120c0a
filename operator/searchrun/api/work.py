"""What the engine asks of a trainer, and what the trainer answers."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from searchrun.api.base import Model, Record, digest
from searchrun.api.genes import Genes
from searchrun.api.spec import Spec
from searchrun.api.status import Baseline, Tested
from searchrun.api.task import Shape

ASSIGNMENT_VARIABLE = "SEARCHRUN_ASSIGNMENT"
VOLUME_VARIABLE = "SEARCHRUN_VOLUME"
MODEL_FILE = "model.keras"
CARD_FILE = "card.json"
WORST_SCORE = 1e4
MAX_LOG = 8000
EXIT_STORE_UNAVAILABLE = 75


def thread_variables(threads: int) -> dict[str, str]:
    """The environment that holds a trainer to its CPUs, however many the machine has."""
    names = ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    return {"TF_NUM_INTEROP_THREADS": "1", **dict.fromkeys(names, str(threads))}


class Training(Model):
    """Everything besides its genes that determines a trial's numbers."""

    data: str
    """The training data's fingerprint."""
    epochs: int
    """The length of the whole schedule, of which a short trial is the start."""
    seed: int
    threads: int
    gpus: int
    trainer: str
    """A digest of the trainer's code and its libraries' versions."""

    def candidate_id(self, genes: Genes) -> str:
        return digest(self.to_dict(), genes)

    def full_epochs(self, genes: Genes) -> int:
        return int(genes.get("epochs", self.epochs))


def dataset_key(fingerprint: str) -> str:
    return f"prepared/{fingerprint}.npz"


def result_key(output: str) -> str:
    return f"{output}/result.json"


def curve_key(output: str) -> str:
    return f"{output}/curve.json"


class _Request(Model):
    output: str
    """The prefix under which this attempt writes."""

    @property
    def result_key(self) -> str:
        return result_key(self.output)


class PrepareRequest(_Request):
    """Read, check and split the data, and fit the baselines."""

    kind: Literal["prepare"] = "prepare"
    spec: Spec


class TrialRequest(_Request):
    """Score these genes, and train them to `epochs`, which may be 0."""

    kind: Literal["trial"] = "trial"
    training: Training
    genes: Genes
    epochs: int
    checkpoint: str | None = None
    """Where a shorter trial of these genes ended."""
    progress: str | None = None
    """The key at which this trial's attempts leave checkpoints for each other."""


class Finalist(Model):
    id: str
    genes: Genes
    checkpoint: str
    validation_error: float


class FinishRequest(_Request):
    """Export the front's models, and score them and the baselines on the test data."""

    kind: Literal["finish"] = "finish"
    training: Training
    test_data: str | None = None
    front: tuple[Finalist, ...]
    spec: Spec
    description: str
    """With the spec, for the model cards."""
    on_everything: bool = False
    """Train the models again with the validation data, even where the task would not."""


Request = Annotated[PrepareRequest | TrialRequest | FinishRequest, Field(discriminator="kind")]


class Assignment(Model):
    """What one Job does."""

    run: str
    requests: tuple[Request, ...]
    custom: Spec | None = None
    """The spec, where it names the trainer."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(request.output for request in self.requests)

    @property
    def gpus(self) -> int:
        first = self.requests[0]
        return first.training.gpus if isinstance(first, TrialRequest) else 0


class Prepared(Model):
    kind: Literal["prepared"] = "prepared"
    data: str
    test_data: str | None = None
    files: dict[str, str]
    """The SHA-256 of each file read from a disk, by its path in the spec."""
    description: Annotated[str, Field(max_length=2000)]
    details: Annotated[dict[str, Annotated[str, Field(max_length=4000)]], Field(max_length=32)] = {}
    """What `searchrun validate` shows."""
    shape: Shape = Shape()
    baselines: Annotated[tuple[Baseline, ...], Field(max_length=16)] = ()
    trainer: str


class Curve(Record):
    """The validation error after each epoch so far, rewritten as a trial trains."""

    errors: tuple[float, ...]


class Trained(Model):
    kind: Literal["trained"] = "trained"
    score: float | None = None
    curve: tuple[float, ...] = ()
    others: tuple[tuple[float, ...], ...] = ()
    """For each epoch, a custom trainer's further objectives. Like the curve, they are minimised."""
    resumed_from: int = 0
    """Epochs that came from a shorter trial."""
    checkpoint: str | None = None


class Exported(Model):
    folder: Annotated[str, Field(max_length=512)]
    tested: Tested = Tested()
    against_baseline: tuple[float, float] | None = None
    """The paired 95% interval of its test error less that of the best baseline."""
    correction: float | None = None
    """As on its card."""
    step_errors: tuple[float, ...] = ()
    step_coverage: tuple[float, ...] = ()
    """With `step_errors`, for each step of a forecast."""


class Sample(Model):
    """A few of the best model's test predictions, for the report."""

    labels: tuple[str, ...]
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]


class Finished(Model):
    kind: Literal["finished"] = "finished"
    models: dict[str, Exported]
    baselines: dict[str, Exported] = {}
    test_points: int = 0
    sample: Sample | None = None
    components: dict[str, tuple[float, ...]] = {}
    """The best forecaster's decomposition of the latest readings."""


class Problem(Model):
    """Why something failed, or what it waits for."""

    kind: Literal["problem"] = "problem"
    reason: Annotated[str, Field(pattern=r"^[A-Za-z]{1,64}$")]
    message: Annotated[str, BeforeValidator(lambda text: " ".join(str(text).split())[:1000])]
    log: Annotated[str, BeforeValidator(lambda text: str(text)[-MAX_LOG:])] = ""

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


BAD_DATA = "BadData"
BAD_REPORT = "BadReport"
CRASHED = "Crashed"
DIVERGED = "Diverged"
NO_GPU = "NoGPU"
OUT_OF_MEMORY = "OutOfMemory"
STORE_UNAVAILABLE = "StoreUnavailable"
TRAINER_CHANGED = "TrainerChanged"

Outcome = Prepared | Trained | Finished | Problem


class Result(Record):
    """An attempt's last write."""

    run: str
    seconds: Annotated[float, Field(ge=0)]
    outcome: Annotated[Outcome, Field(discriminator="kind")]
