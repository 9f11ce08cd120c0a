"""A status's conditions: what `kubectl wait`, Flux and Argo CD read."""

from datetime import datetime
from typing import Literal

from searchrun.api.status import Condition, Status

Truth = Literal["True", "False", "Unknown"]

_TYPES = ("Succeeded", "Ready", "Reconciling", "Stalled")
_UNDER_WAY: tuple[Truth, ...] = ("Unknown", "Unknown", "True", "False")
_AT_REST: dict[str, tuple[Truth, ...]] = {
    "Succeeded": ("True", "True", "False", "False"),
    "Suspended": ("Unknown", "Unknown", "False", "False"),
    "Failed": ("False", "False", "False", "True"),
}


def with_conditions(status: Status, previous: Status | None, now: datetime) -> Status:
    reason, _, message = (status.reason or status.phase).partition(": ")
    earlier = previous.conditions if previous else ()
    since = {(old.type, old.status): old.last_transition_time for old in earlier}
    conditions = tuple(
        Condition(
            type=kind,
            status=truth,
            reason=reason,
            message=message,
            last_transition_time=since.get((kind, truth), f"{now:%Y-%m-%dT%H:%M:%SZ}"),
        )
        for kind, truth in zip(_TYPES, _AT_REST.get(status.phase, _UNDER_WAY), strict=True)
    )
    return status.replace(conditions=conditions)
