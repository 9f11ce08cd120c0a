"""What a run's Jobs run on, and for how long."""

from typing import Annotated, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from searchrun.api.base import Schema
from searchrun.api.data import ObjectName, seconds
from searchrun.api.pod_template import PodTemplate

MAX_CANDIDATES_PER_JOB = 100

Duration = Annotated[str, Field(max_length=16, pattern=r"^[1-9][0-9]*[smhd]$")]


class Budget(Schema):
    trainer_time: Duration | None = None
    """Time spent in the search's trials, added up, such as `90m` or `2h`."""
    deadline: Duration | None = None
    """Time since the resource was created; locally, since the command was started."""
    hard_deadline: Duration | None = None
    """Counted as `deadline` is. Then every Job is stopped at once, and the run fails unfinished."""
    max_failed_trials: Annotated[int, Field(ge=0)] | None = None
    """Failed trials that the search puts up with."""


_PACKING = f"give auto, or a number from 1 to {MAX_CANDIDATES_PER_JOB}"


def _one_message(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValueError:
        raise PydanticCustomError("packing", _PACKING) from None


Packing = Annotated[
    Annotated[int, Field(ge=1, le=MAX_CANDIDATES_PER_JOB)] | Literal["auto"],
    WrapValidator(_one_message),
    Field(
        json_schema_extra={
            "x-kubernetes-int-or-string": True,
            "x-kubernetes-validations": [
                {
                    "rule": "type(self) == string ? self == 'auto' : "
                    f"self >= 1 && self <= {MAX_CANDIDATES_PER_JOB}",
                    "message": _PACKING,
                }
            ],
        }
    ),
]

ResourceName = Annotated[str, Field(max_length=317, pattern=r"^[a-z0-9.-]+/[A-Za-z0-9._-]+$")]


class Execution(Schema):
    parallelism: Annotated[int, Field(ge=1, le=500)] | None = None
    """Jobs at a time. If left out the chart's 4, and locally as many as the cores hold, or
    with a GPU one."""
    gpus: Annotated[int, Field(ge=0, le=1)] | None = None
    """GPUs for each trial's Job. If left out the chart's `trainer.gpus`, and 0 locally."""
    gpu_resource: ResourceName | None = None
    """What a GPU is called, such as `nvidia.com/mig-1g.10gb`. If left out the chart's."""
    cpus: Annotated[int, Field(ge=1, le=256)] = 1
    """A trainer's threads, and its Pod's CPU limit."""
    candidates_per_job: Packing | None = None
    """Trials that share a Job's start-up: a number, or `auto` to pack them by predicted cost. If
    left out `auto`; 1 under `preset: paper` and for a custom trainer."""
    stall_timeout: Duration = "30m"
    """A running Job that ends no epoch and no request for this long is taken to hang."""
    grace_period: Duration | None = None
    """From SIGTERM to SIGKILL, when a custom trainer is evicted or stopped. If left out 30s. It
    has two thirds of that to save its checkpoint."""
    retry_failed_trials: Annotated[int, Field(ge=0)] | None = None
    """Each time that this number is raised, the trials that have failed so far are tried again."""
    queue_name: Annotated[ObjectName, Field(max_length=63)] | None = None
    """The Kueue LocalQueue that admits the run's Jobs."""
    pod_template: PodTemplate = PodTemplate()
    """Where and with what the run's Pods run. Local runs ignore it."""

    @property
    def grace_seconds(self) -> float:
        return seconds(self.grace_period or "30s")
