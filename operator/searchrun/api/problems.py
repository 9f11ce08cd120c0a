"""Why work failed or waits, and the reasons that the engine acts on."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from searchrun.api.base import Schema

MAX_LOG = 8000

ALL_TRIALS_FAILED = "AllTrialsFailed"
BAD_DATA = "BadData"
BAD_REPORT = "BadReport"
CRASHED = "Crashed"
DIVERGED = "Diverged"
LOST = "Lost"
NO_GPU = "NoGPU"
OUT_OF_MEMORY = "OutOfMemory"
STORE_UNAVAILABLE = "StoreUnavailable"
TRAINER_CHANGED = "TrainerChanged"


class Problem(Schema):
    """Why something failed, or what it waits for."""

    kind: Literal["problem"] = "problem"
    reason: Annotated[str, Field(pattern=r"^[A-Za-z]{1,64}$")]
    message: Annotated[str, BeforeValidator(lambda text: " ".join(str(text).split())[:1000])]
    log: Annotated[str, BeforeValidator(lambda text: str(text)[-MAX_LOG:])] = ""

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"
