"""What a run's Jobs run on, and for how long."""

from typing import Annotated, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from searchrun.api.base import Rule, Schema
from searchrun.api.data import ObjectName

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

_QUANTITY = r"^[0-9]+([.][0-9]+)?([mkMGT]|[KMGT]i)?$"
Quantity = Annotated[
    int | Annotated[str, Field(pattern=_QUANTITY)],
    Field(json_schema_extra={"x-kubernetes-int-or-string": True, "pattern": _QUANTITY}),
]
Quantities = Annotated[dict[str, Quantity], Field(max_length=8)]
Text = Annotated[str, Field(max_length=317)]


class Resources(Schema):
    limits: Quantities | None = None
    """Such as `{memory: 8Gi}`. If left out, memory is the chart's `trainer.memory`."""
    requests: Quantities | None = None
    """If left out, as the limits, less a fifth of a CPU."""

    rules = (
        Rule(
            "limits",
            "set the CPU limit with execution.cpus, which the trainer's threads follow",
            "!has(self.limits) || !('cpu' in self.limits)",
            lambda resources: "cpu" not in (resources.limits or {}),
        ),
    )


class Toleration(Schema):
    key: Text | None = None
    operator: Literal["Equal", "Exists"] | None = None
    value: Text | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    toleration_seconds: int | None = None


class SecretReference(Schema):
    name: ObjectName


class PodTemplate(Schema):
    """An allow-list: nothing here gives a Pod an identity, a volume or another program."""

    resources: Resources | None = None
    """The trainer container's."""
    node_selector: Annotated[dict[str, Text], Field(max_length=32)] | None = None
    """As in a Pod."""
    tolerations: Annotated[tuple[Toleration, ...], Field(max_length=32)] | None = None
    """As in a Pod. A Pod with a GPU also tolerates the taint `nvidia.com/gpu`."""
    priority_class_name: ObjectName | None = None
    """As in a Pod."""
    runtime_class_name: ObjectName | None = None
    """As in a Pod."""
    image_pull_secrets: Annotated[tuple[SecretReference, ...], Field(max_length=8)] | None = None
    """As in a Pod; added to the chart's."""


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
    retry_failed_trials: Annotated[int, Field(ge=0)] | None = None
    """Each time that this number is raised, the trials that have failed so far are tried again."""
    queue_name: Annotated[ObjectName, Field(max_length=63)] | None = None
    """The Kueue LocalQueue that admits the run's Jobs."""
    pod_template: PodTemplate = PodTemplate()
    """Where and with what the run's Pods run. Local runs ignore it."""
