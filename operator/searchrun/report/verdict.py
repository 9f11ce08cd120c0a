"""The one thing that a reader must not miss: whether a simple baseline does better."""

from typing import NamedTuple

from searchrun.api.status import FrontMember, Status


class BetterBaseline(NamedTuple):
    name: str
    sentence: str


def better_baseline(status: Status, member: FrontMember) -> BetterBaseline | None:
    """The best baseline that beats this member in validation. A model that was picked by its test
    error would have no test left."""
    best = min(status.baselines, key=lambda baseline: baseline.validation_error, default=None)
    if not best or best.validation_error >= member.validation_error:
        return None
    return BetterBaseline(
        best.name,
        f"The baseline {best.name} beats this model on the validation data: "
        f"{str(status.metric).upper()} {best.validation_error:.5g} against "
        f"{member.validation_error:.5g}.",
    )
