"""What a run may say about its Pods."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Rule, Schema
from searchrun.api.data import ObjectName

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


class SecretKey(Schema):
    name: ObjectName
    """A Secret of the run's namespace, other than a service account's token."""
    key: Annotated[str, Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")]
    """One of its keys."""


class ValueSource(Schema):
    secret_key_ref: SecretKey
    """As in a Pod."""


class Variable(Schema):
    name: Annotated[str, Field(max_length=128, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
    """Not one that begins with `SEARCHRUN_`."""
    value: Annotated[str, Field(max_length=4096)] | None = None
    """Taken as it stands: `$(NAME)` is not expanded."""
    value_from: ValueSource | None = None
    """In place of `value`."""

    rules = (
        Rule(
            "value",
            "give either value or valueFrom",
            "has(self.value) != has(self.valueFrom)",
            lambda variable: (variable.value is None) != (variable.value_from is None),
        ),
        Rule(
            "name",
            "names that begin with SEARCHRUN_ are the operator's",
            "!self.name.startsWith('SEARCHRUN_')",
            lambda variable: not variable.name.startswith("SEARCHRUN_"),
        ),
    )


class PodTemplate(Schema):
    """An allow-list: nothing here gives a Pod another program, a right, or anything from outside
    the run's namespace."""

    resources: Resources | None = None
    """The trainer container's."""
    node_selector: Annotated[dict[str, Text], Field(max_length=32)] | None = None
    """As in a Pod."""
    tolerations: Annotated[tuple[Toleration, ...], Field(max_length=32)] | None = None
    """As in a Pod. In a run with a GPU, the taint `nvidia.com/gpu` is also tolerated by trials,
    and with a `nodeSelector` by all Pods."""
    priority_class_name: ObjectName | None = None
    """As in a Pod."""
    runtime_class_name: ObjectName | None = None
    """As in a Pod."""
    image_pull_secrets: Annotated[tuple[SecretReference, ...], Field(max_length=8)] | None = None
    """As in a Pod; added to the chart's."""

    env: Annotated[tuple[Variable, ...], Field(max_length=32)] | None = None
    """The trainer's environment variables. They are no part of a trial's name, so put what changes
    its results into genes or the command."""
    labels: (
        Annotated[dict[str, Annotated[str, Field(max_length=63)]], Field(max_length=32)] | None
    ) = None
    """Of the Pods and their Jobs. A key with a prefix must be in the chart's
    `trainer.allowedKeys`."""
    annotations: (
        Annotated[dict[str, Annotated[str, Field(max_length=4096)]], Field(max_length=32)] | None
    ) = None
    """Of the Pods, with keys as for `labels`."""
    shared_memory: Quantity | None = None
    """The size of `/dev/shm`, which counts as the Pod's memory. If left out, a custom trainer may
    use as much as its memory limit allows."""
    claims: Annotated[tuple[ObjectName, ...], Field(max_length=8)] | None = None
    """PersistentVolumeClaims of the run's namespace. Each is mounted read-only at `/mnt/NAME`."""
    service_account_name: ObjectName | None = None
    """One of the chart's `trainer.serviceAccounts`. The Pods still get no API token."""
