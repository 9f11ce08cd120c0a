"""What the engine asks of a trainer.

On a cluster a run keeps the image with which it began, so a released trainer must still be able to
read these: a new field must be optional, and unset for it.
"""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field

from searchrun.api.base import Schema, digest
from searchrun.api.firmware.parts import Footprint
from searchrun.api.genes import Genes
from searchrun.api.keys import result_key
from searchrun.api.spec import Spec
from searchrun.api.status import LeftOut, Recipe


class TrialSettings(Schema):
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


class _Request(Schema):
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
    training: TrialSettings
    genes: Genes
    epochs: int
    checkpoint: str | None = None
    """Where a shorter trial of these genes ended."""
    progress: str | None = None
    """The key at which this trial's attempts leave checkpoints for each other."""
    code: str | None = None
    """The digest of `Prepared.code`."""


class Finalist(Schema):
    id: str
    genes: Genes
    checkpoint: str
    validation_error: float
    footprint: Footprint | None = None


class Ensembling(Schema):
    most_members: int
    others: tuple[Finalist, ...] = ()
    """Candidates that may be members, besides the front's."""
    recipe: Recipe | None = None
    """The one ensemble to build, in place of a choice."""


class FinishRequest(_Request):
    """Export the front's models, and score them and the baselines on the test data."""

    kind: Literal["finish"] = "finish"
    training: TrialSettings
    test_data: str | None = None
    front: tuple[Finalist, ...]
    spec: Spec
    description: str
    left_out: LeftOut | None = None
    """With the spec and the description, for the model cards."""
    spelling: str | None = None
    """As `Prepared` gave it."""
    on_everything: bool = False
    """Train the models again with the validation data, even where the task would not."""
    ensembling: Ensembling | None = None
    """Set where baselines and ensembles join the front."""


Request = Annotated[PrepareRequest | TrialRequest | FinishRequest, Field(discriminator="kind")]


class Assignment(Schema):
    """What one Job does."""

    run: str
    requests: tuple[Request, ...]
    custom: Spec | None = None
    """The spec, where it names the trainer."""

    @classmethod
    def of(cls, run: str, requests: Iterable[Request], spec: Spec) -> Self:
        return cls(
            run=run,
            requests=tuple(requests),
            custom=spec.without_pod_template if spec.task.program else None,
        )

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(request.output for request in self.requests)

    @property
    def gpus(self) -> int:
        first = self.requests[0]
        return first.training.gpus if isinstance(first, TrialRequest) else 0
